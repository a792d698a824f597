"""
    Scoped{scope}(array)

`array`, with `scope` for every atomic on it that names none: `:thread`, `:block`, `:cluster`,
`:device` or `:system`. This gives a scope to Atomix's macros, and so to KernelAbstractions'.

```julia
counts = Satom.Scoped{:block}(@localmem UInt32 256)
@atomic :monotonic counts[bin] += 1
```
"""
struct Scoped{scope,T,N,A<:AbstractArray{T,N}} <: AbstractArray{T,N}
    parent::A

    function Scoped{scope}(array::AbstractArray{T,N}) where {scope,T,N}
        check_scope(Val(scope))
        return new{scope,T,N,typeof(array)}(array)
    end
end

@generated function check_scope(::Val{scope}) where {scope}
    scope in keys(SCOPES) && return nothing
    return :(throw(ArgumentError($(wrong_word(scope, "a scope", keys(SCOPES))))))
end

Base.parent(A::Scoped) = A.parent
Base.size(A::Scoped) = size(parent(A))
Base.axes(A::Scoped) = axes(parent(A))
Base.IndexStyle(::Type{<:Scoped{<:Any,<:Any,<:Any,A}}) where {A} = IndexStyle(A)
Base.dataids(A::Scoped) = Base.dataids(parent(A))
Base.similar(A::Scoped, ::Type{T}, dims::Dims) where {T} = similar(parent(A), T, dims)

@propagate_inbounds Base.getindex(A::Scoped, I::Int...) = parent(A)[I...]
@propagate_inbounds Base.setindex!(A::Scoped, x, I::Int...) = (parent(A)[I...] = x; A)

# The scope stays outermost, where Atomix's dispatch can see it. Under any other wrapper Atomix asks
# for a pointer, and as there is none, fails rather than lose the scope.
@propagate_inbounds Base.view(A::Scoped{scope}, I...) where {scope} =
    Scoped{scope}(view(parent(A), I...))
Base.reshape(A::Scoped{scope}, dims::Dims) where {scope} = Scoped{scope}(reshape(parent(A), dims))
