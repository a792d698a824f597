# A kernel for each operator and type. Each prints its inputs, and what a serial loop gives with Base's
# operators, for test_ptx.py to compare with a GPU's results.

using Random: Xoshiro

const THREADS, HOT_CELLS = 256, 4
const rng = Xoshiro(5)

replaced(old, x) = old === x ? one(x) : old
saturating(old, x) = min(old + x, oftype(old, 100))

@inline update!(cells, i, op::F, x, ::Val{scope}) where {F,scope} =
    first(@inbounds @atomic :acquire_release op(Scoped{scope}(cells)[i], x))
@inline update!(cells, i, ::typeof(replaced), x, ::Val) = @inbounds (@atomicreplace cells[i] x => one(x)).old
@inline update!(cells, i, ::Nothing, x, ::Val) = @inbounds (old = @atomic cells[i]; @atomic cells[i] = x; old)

"Thread `t` updates cell `t` of `count`, wrapping round: first in global memory, and then in shared."
struct Kernel{op} end

function (::Kernel{op})(cells::Global{T}, operands, olds, count::Int) where {op,T}
    t = Int(threadIdx().x)
    i = (t - 1) & (count - 1) + 1
    cells, olds = CuDeviceArray(cells, (2THREADS,)), CuDeviceArray(olds, (2THREADS,))
    x, shared = CuDeviceArray(operands, (THREADS,))[t], CuStaticSharedArray(T, THREADS)
    shared[t] = cells[THREADS + t]
    sync_threads()
    olds[t] = update!(cells, i, op, x, Val(:device))
    olds[THREADS + t] = update!(shared, i, op, x, Val(:block))
    sync_threads()
    cells[THREADS + t] = shared[t]
    return nothing
end

# Sums and products of these floats are exact in any order.
draw(T::Type{<:Integer}, op) = op === (*) ? rand(rng, T) | one(T) : rand(rng, T)
draw(T::Type{<:AbstractFloat}, op) = T(rand(rng, op in (*, /) ? (1, 1, 1, -1, -1, 2, 0.5) : op in (min, max) ? (-3, -0.0, 0, 2, Inf) : -3:3))
draw(::Type{Complex{T}}, op) where {T} = Complex(draw(T, op), draw(T, op))
draw(::Type{NTuple{4,T}}, op) where {T} = ntuple(_ -> draw(T, op), 4)

hex(values) = bytes2hex(reinterpret(UInt8, values))

function case(name, op::F, T; commutes = true) where {F}
    name = replace("$(name)_$T", r"\W" => "")
    emit(Kernel{op}(), name, Global{T}, Global{T}, Global{T}, Int)
    for count in (commutes ? (THREADS, HOT_CELLS) : (THREADS,))
        before, operands = ([draw(T, op) for _ in 1:THREADS] for _ in 1:2)
        op === replaced && (operands[1:2:end] = before[1:2:end])
        count == THREADS && op in (min, max) && T <: AbstractFloat && (before[1] = operands[2] = NaN)
        after = copy(before)
        for t in 1:THREADS
            after[mod1(t, count)] = something(op, Satom.right)(after[mod1(t, count)], operands[t])
        end
        println(join((name, T <: Base.IEEEFloat ? sizeof(T) : 0, count, hex(before), hex(operands), hex(after)), " "))
    end
end

const INTEGERS = (Int8, UInt8, Int16, UInt16, Int32, UInt32, Int64, UInt64, Int128, UInt128)
const FLOATS = (Float16, Float32, Float64)
const COMPLEXES = (ComplexF16, ComplexF32, ComplexF64)

for T in (INTEGERS..., FLOATS..., COMPLEXES...)
    case("add", +, T)
    case("sub", -, T)
    case("swap", Satom.right, T; commutes = false)
    case("replace", replaced, T; commutes = false)
    case("store", nothing, T; commutes = false)
end
for T in (INTEGERS..., FLOATS...), (name, op) in ("mul" => *, "min" => min, "max" => max)
    case(name, op, T)
end
for T in (Bool, UInt8, Int16, Int32, UInt64, Int128), (name, op) in ("and" => &, "or" => |, "xor" => xor, "nand" => nand)
    case(name, op, T; commutes = op !== nand)
end
foreach(T -> case("div", /, T), FLOATS)
foreach(T -> case("saturating", saturating, T; commutes = false), (UInt8, Int64))
case("add", +, BFloat16)
case("add", .+, NTuple{4,Float32})
