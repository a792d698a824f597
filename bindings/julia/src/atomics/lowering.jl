# NVIDIA's GPUs, on the LLVM IR that libsatom-lower writes while Julia compiles the caller.

struct NVPTX <: Backend end

# Julia's float `min` and `max` are IEEE's minimum and maximum, in which a NaN wins.
float_operation(_) = nothing
for (op, name) in (:+ => :add, :- => :sub, :* => :mul, :min => :minimum, :max => :maximum)
    @eval float_operation(::typeof($op)) = Val($(QuoteNode(name)))
end

"The type of the components, and their number."
components(T::Type) = (T, 1)
components(::Type{Complex{T}}) where {T} = (T, 2)
components(::Type{Tuple{T,Vararg{T,N}}}) where {T,N} = (T, N + 1)

function lowered_operation(op, T::Type)
    C, count = components(T)
    kind = kind_of(C)
    is_float = kind in (:float, :bfloat)
    if T <: Complex || T <: Tuple
        sums = T <: Complex ? (+, -) : (.+, .-)
        is_vector = is_float && (count == 2 || (C, count) == (Float32, 4))
        return is_vector && op in sums ? Val(op === sums[1] ? :add : :sub) : nothing
    end
    is_float && return float_operation(op)
    T === Bool && op in (&, |, xor, min, max) && return integer_operation(op)
    (kind === nothing || (T === Int128 && op in (min, max))) && return nothing
    return op === (*) ? Val(:mul) : integer_operation(op)
end

@generated function native_operation(::NVPTX, op, ::Type{T}) where {T}
    return Base.issingletontype(op) ? lowered_operation(op.instance, T) : nothing
end

"The `satom_type` that serves, and the Julia type that LLVM takes for the lowering's own."
function lowered_type(operation::Symbol, T::Type)
    C, count = components(T)
    kind = operation in (:load, :store, :exchange, :cas) ? nothing : kind_of(C)
    if kind === nothing || sizeof(C) == 16
        return type_code(:unsigned, sizeof(T), 1), bits_type(T)
    end
    lane = kind === :float ? C : bits_type(C)
    return type_code(kind, sizeof(C), count), count == 1 ? lane : NTuple{count,VecElement{lane}}
end

struct Target
    sm::Cint
    ptx::Cint
end

Base.@kwdef struct LowerRequest
    size::Csize_t = sizeof(LowerRequest)
    target::Target
    op::Cint
    type::Cint
    order::Cint
    failure_order::Cint
    scope::Cint
    space::Cint
    no_result::Cint = 0
    native_only::Cint = 0
end

const LOWER_LLVM = 3
const LOWER_MAX_TEXT = 16384
const LOWER_ERROR_BYTES = 512

Base.@kwdef struct LowerOptions
    size::Csize_t = sizeof(LowerOptions)
    format::Cint = LOWER_LLVM
    explain::Cint = 0
    opaque_pointers::Cint = 0
    name::Ptr{UInt8}
    address::Ptr{UInt8} = C_NULL
    value::NTuple{2,Ptr{UInt8}} = (C_NULL, C_NULL)
    expected::NTuple{2,Ptr{UInt8}} = (C_NULL, C_NULL)
    result::NTuple{2,Ptr{UInt8}} = (C_NULL, C_NULL)
end

# By LLVM's number for the address space.
const SPACES = Dict(0 => 0x400, 1 => 0x100, 3 => 0x200)

# The version of the finished module cannot be known. This one is the device library's too, and the
# text for most requests needs no more than its target does.
const PTX_VERSION = 84

"The targets that the lowering knows, from the oldest."
function known_targets()
    check_target = symbol(libsatom_lower, :satom_lower_check_target)
    targets, known = Target[], Ref{Target}()
    for sm in 1:255
        status = @ccall $check_target(
            Target(sm, 0)::Target, known::Ref{Target}, C_NULL::Ptr{Cvoid},
        )::Cint
        status == 0 && known[].sm == sm && push!(targets, Target(sm, max(known[].ptx, PTX_VERSION)))
    end
    return targets
end

const ENTRY = "entry"

"A module with the function `ENTRY`, or the reason that there is none."
function render(request::LowerRequest)
    text, message = zeros(UInt8, LOWER_MAX_TEXT), zeros(UInt8, LOWER_ERROR_BYTES)
    render = symbol(libsatom_lower, :satom_lower_render)
    GC.@preserve text message begin
        status = @ccall $render(
            request::Ref{LowerRequest}, LowerOptions(; name = pointer(ENTRY))::Ref{LowerOptions},
            text::Ptr{UInt8}, length(text)::Csize_t, C_NULL::Ptr{Csize_t}, message::Ptr{UInt8},
        )::Cint
        status == 0 || return ArgumentError(unsafe_string(pointer(message)))
        # Julia links the module into one of the host's, and the GPU compiler sets the triple later.
        return replace(unsafe_string(pointer(text)), r"^target triple.*\n"m => "")
    end
end

# An exception from a generator reaches the user as "unsupported dynamic function invocation". So a
# refusal is a quoted string among the instructions, which ptxas prints as its syntax error.
function refusal(reason::String, result::Type)
    text = replace(reason, r"[\"\\$]" => "'", r"[^ -~]" => " ")
    ir = """call void asm sideeffect "\\22satom: $text\\22;", ""()\nret void"""
    return :(Base.llvmcall($ir, Nothing, Tuple{}); $(result === Nothing ? nothing : zero(result)))
end

"What `__CUDA_ARCH__` is in C: a constant once the GPU compiler has chosen its target."
@inline cuda_arch() = Base.llvmcall(("""
    @satom_arch = private unnamed_addr constant [12 x i8] c"__CUDA_ARCH\\00"
    declare i32 @__nvvm_reflect(i8*)
    define i32 @entry() alwaysinline {
        %arch = call i32 @__nvvm_reflect(
            i8* getelementptr inbounds ([12 x i8], [12 x i8]* @satom_arch, i64 0, i64 0))
        ret i32 %arch
    }""", "entry"), Int32, Tuple{})

"Code that takes `p` and `operands`, with a branch for each target that differs from the last."
function lower(operation::Symbol, P::Type, operand_count::Int, order, failure, scope)
    is_fence = operation === :fence
    T, address_space = is_fence ? (Nothing, 0) : P.parameters
    result = is_fence || operation === :store ? Nothing : is_cell_type(T) ? bits_type(T) : UInt8
    exception = complaint(operation, T, order, failure, scope)
    exception === nothing || return refusal(exception.msg, result)
    if !haskey(SPACES, address_space)
        return refusal("address space $address_space is not global, shared or generic", result)
    end

    type, carrier = is_fence ? (0, Nothing) : lowered_type(operation, T)
    types = is_fence ? Tuple{} : Tuple{P,ntuple(_ -> carrier, operand_count)...}
    values = (:(from_bits($carrier, operands[$i])) for i in 1:operand_count)
    arguments = is_fence ? () : (:p, values...)
    call(refused::Exception) = refusal(refused.msg, result)
    call(ir::String) = result === Nothing ?
        :(Base.llvmcall($((ir, ENTRY)), Nothing, $types, $(arguments...))) :
        :(to_bits(Base.llvmcall($((ir, ENTRY)), $carrier, $types, $(arguments...))))

    targets = try
        known_targets()
    catch exception
        exception isa SatomError || rethrow()
        return refusal(exception.msg, result)
    end
    code = previous = nothing
    for target in targets
        text = render(LowerRequest(;
            target, type, op = OPERATIONS[operation], order = ORDERS[order], scope = SCOPES[scope],
            failure_order = operation === :cas ? ORDERS[failure] : 0,
            space = is_fence ? 0 : SPACES[address_space],
        ))
        text == previous && continue
        code = previous === nothing ? call(text) :
               :(cuda_arch() >= $(10target.sm) ? $(call(text)) : $code)
        previous = text
    end
    return code
end

# LLVM aborts the process if it meets PTX in the host's code, and nothing after a throw is compiled.
# In kernels, the extension for CUDA.jl overlays this with a method that does nothing.
require_kernel() = throw(ArgumentError(
    "this atomic is for an NVIDIA GPU, and runs only in a kernel that CUDA.jl has compiled",
))

@inline access(::NVPTX, request::Vararg{Any,6}) = (require_kernel(); ptx_access(request...))

@generated function ptx_access(
    ::Val{operation}, p, operands::Tuple, order, failure, scope,
) where {operation}
    code = lower(operation, p, fieldcount(operands), word(order), word(failure), word(scope))
    return inlined(code)
end
