# From an array and its indices to one element's memory, and the back end for that memory.

"An element of an array that no known wrapper hides. `scope` is a `Val`, or nothing."
struct Cell{A<:AbstractArray,S}
    array::A
    index::Int
    scope::S
end

Base.eltype(cell::Cell) = eltype(cell.array)

scope_of(cell::Cell) = something(cell.scope, Val(:device))

"Indexing this gives a `Cell`, so that Julia's own lowering deals with `begin` and `end`."
struct Cells{A<:AbstractArray,S}
    array::A
    scope::S
end

Cells(::T, _) where {T} = throw(ArgumentError("an atomic takes an array's element, and not a $T's"))

Base.axes(cells::Cells, d...) = axes(cells.array, d...)
Base.firstindex(cells::Cells, d...) = firstindex(cells.array, d...)
Base.lastindex(cells::Cells, d...) = lastindex(cells.array, d...)

@propagate_inbounds function Base.getindex(cells::Cells, indices...)
    I = to_indices(cells.array, indices)
    I isa Tuple{Vararg{Int}} || throw(ArgumentError("an atomic takes one element, and not a slice"))
    @boundscheck checkbounds(cells.array, I...)
    cell = locate(cells.array, I, cells.scope)
    @boundscheck check_alignment(cell)
    return cell
end

@inline linear(A::AbstractArray, I::Tuple) = @inbounds LinearIndices(A)[I...]
@inline linear(::AbstractArray, I::Tuple{Int}) = I[1]
@inline cartesian(A::AbstractArray, I::Tuple) = Tuple(@inbounds CartesianIndices(A)[I...])

@inline locate(A::AbstractArray, I::Tuple, scope) = Cell(A, linear(A, I), scope)

locate(::BitArray, ::Tuple, _) =
    throw(ArgumentError("a BitArray's elements share words, and cannot be atomic: use Array{Bool}"))

@inline locate(A::Scoped{own}, I::Tuple, scope) where {own} =
    locate(parent(A), I, something(scope, Val(own)))

@inline function locate(A::SubArray, I::Tuple, scope)
    outer = @inbounds Base.reindex(parentindices(A), cartesian(A, I))
    return locate(parent(A), to_indices(parent(A), outer), scope)
end

@inline function locate(A::Base.ReshapedArray, I::Tuple, scope)
    return locate(parent(A), (linear(A, I) - firstindex(A) + firstindex(parent(A)),), scope)
end

@inline function locate(
    A::PermutedDimsArray{<:Any,N,<:Any,inverse}, I::Tuple, scope,
) where {N,inverse}
    J = cartesian(A, I)
    return locate(parent(A), ntuple(d -> J[inverse[d]], Val(N)), scope)
end

"The memory of a GPU that satom has no code for."
struct Foreign end

"""
The back end for an array, whose pointers have the given type. Metal's and AMD's arrays have
`LLVMPtr`s too, so it is the extension for CUDA.jl that chooses PTX, by the array's type.
"""
backend(::AbstractArray, ::Type) = Foreign()

# On the host, AMDGPU.jl's arrays give a plain `Ptr` to the GPU's memory.
@generated function backend(A::AbstractArray, ::Type{<:Ptr})
    while A !== Any && nameof(A) !== :AbstractGPUArray
        A = supertype(A)
    end
    return A === Any ? Host() : Foreign()
end

@inline Base.pointer(cell::Cell) = pointer(cell.array, cell.index)
@inline backend(cell::Cell) = backend(cell.array, typeof(pointer(cell)))

# A complex number, or a reinterpreted array's element, may lie at less than its size.
@inline function check_alignment(cell::Cell)
    T = eltype(cell)
    if backend(cell) isa Backend && isbitstype(T) && ispow2(sizeof(T))
        reinterpret(UInt, pointer(cell)) % sizeof(T) == 0 ||
            throw(ArgumentError("an atomic's cell must be aligned to its size"))
    end
    return nothing
end

"Call `load`, `store!`, `modify!` or `cas!` on the cell, with `arguments` that end in the orders."
@inline atomically(f::F, cell::Cell, arguments::Vararg{Any,N}) where {F,N} =
    run_on(backend(cell), f, cell, arguments)

@inline function run_on(backend::Backend, f::F, cell::Cell, arguments::Tuple) where {F}
    array = cell.array
    return GC.@preserve array f(backend, pointer(cell), eltype(cell), arguments..., scope_of(cell))
end

# The extension for Atomix adds a method for `Foreign`.
@generated function run_on(_, f, ::Cell{A}, arguments) where {A}
    message = "satom has no atomics for a $(nameof(A)). In a kernel, load CUDA for NVIDIA's " *
              "GPUs, or Atomix for any other; on the host, use an array in the CPU's memory"
    return :(throw(ArgumentError($message)))
end
