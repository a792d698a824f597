# Objects of the C library, which their finalizers destroy.

mutable struct Handle
    pointer::Ptr{Cvoid}
    const device::String
    Base.@atomic bytes::Int
end

"`destroy(stream, pointer)` frees the object."
function Handle(destroy, pointer::Ptr{Cvoid}, S::Type)
    return finalizer(Handle(pointer, first(queue(S)), 0)) do handle
        # No work is queued, and a finalizer has no task whose stream it could use.
        open_stream(stream -> destroy(stream, handle.pointer), handle.device, C_NULL)
        handle.pointer = C_NULL
        Threads.atomic_sub!(HELD_BYTES, handle.bytes)
    end
end

Base.cconvert(::Type{Ptr{Cvoid}}, handle::Handle) = handle

function Base.unsafe_convert(::Type{Ptr{Cvoid}}, handle::Handle)
    handle.pointer == C_NULL &&
        throw(ArgumentError("the object has been finalized, or came from another process"))
    return handle.pointer
end

# Julia's collector cannot see the objects' memory, so a loop that drops large ones might never
# start it. It is started here whenever that memory has doubled.
const HELD_BYTES = Threads.Atomic{Int}(0)
const FEWEST_BYTES_TO_COLLECT = 256 << 20
const COLLECT_AT = Threads.Atomic{Int}(FEWEST_BYTES_TO_COLLECT)

function note_size!(handle::Handle, bytes::Integer)
    growth = Int(bytes) - Base.@atomicswap(handle.bytes = Int(bytes))
    if growth + Threads.atomic_add!(HELD_BYTES, growth) > COLLECT_AT[]
        GC.gc()
        COLLECT_AT[] = max(2HELD_BYTES[], FEWEST_BYTES_TO_COLLECT)
    end
    return handle
end

"An object with a `handle`, whose arrays are of the kind `S`."
abstract type Structure{S} end

storage(::Structure{S}) where {S} = S

"`finalize(structure)` frees its memory at once."
Base.finalize(structure::Structure) = finalize(structure.handle)

Base.deepcopy_internal(structure::Structure, copies::IdDict) =
    get!(() -> copy(structure), copies, structure)::typeof(structure)
