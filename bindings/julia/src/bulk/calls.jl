# Calls into libsatom, and its streams.

# The values of `satom_status`, from 1.
const FAILURES = (
    :invalid_argument, :out_of_memory, :unavailable, :device_error, :bad_index, :corrupt_data,
    :compile_error, :full, :interrupted, :not_capturable, :device_reset,
)

"What a `BoundsError` shows in place of an array, as the bad index may be on a GPU."
struct BadIndex
    msg::String
end

Base.summary(io::IO, bad::BadIndex) = print(io, "a cell: ", bad.msg)

# The message belongs to the thread, so the task must not yield between the call and this.
function check(status::Cint)
    status == 0 && return nothing
    message = unsafe_string(ccall(symbol(libsatom, :satom_error_message), Cstring, ()))
    failure = get(FAILURES, status, :unknown)
    failure === :invalid_argument && throw(ArgumentError(message))
    failure === :out_of_memory && throw(OutOfMemoryError())
    failure === :interrupted && throw(InterruptException())
    failure === :bad_index && throw(BoundsError(BadIndex(message)))
    throw(SatomError(failure, message))
end

"""
    @satom name(pointer, argument::Type, ...)

Call a function that gives a status, and throw if it fails. An argument with no type is a pointer.
Other threads may collect garbage meanwhile, and would otherwise all stop until a long call ended.
"""
macro satom(call)
    name = call.args[1]
    arguments = [isexpr(a, :(::)) ? esc.(a.args) : (esc(a), Ptr{Cvoid}) for a in call.args[2:end]]
    types = last.(arguments)
    roots, values = ([gensym() for _ in arguments] for _ in 1:2)
    rooted = [:($root = Base.cconvert($T, $x)) for (root, (x, T)) in zip(roots, arguments)]
    bare = [:($x = Base.unsafe_convert($T, $root)) for (x, T, root) in zip(values, types, roots)]
    typed = [:($value::$type) for (value, type) in zip(values, types)]
    foreign = if VERSION >= v"1.12"
        :(@ccall gc_safe = true $(Expr(:$, :f))($(typed...))::Cint)
    else
        quote
            state = @ccall jl_gc_safe_enter()::Int8
            status = @ccall $(Expr(:$, :f))($(typed...))::Cint
            @ccall jl_gc_safe_leave(state::Int8)::Cvoid
            status
        end
    end
    return quote
        f = symbol(libsatom, $(QuoteNode(name)))
        $(rooted...)
        GC.@preserve $(roots...) begin
            $(bare...)
            check($foreign)
        end
    end
end

const Stream = Ptr{Cvoid}

"The name of the device that this task uses for arrays of the given kind, and its native stream."
queue(::Type{Array}) = ("cpu", C_NULL)
queue(S::Type) =
    throw(ArgumentError("the storage is $S, and must be Array, or CuArray with CUDA loaded"))

function open_stream(f, device_name::String, native::Ptr{Cvoid})
    device, stream = Ref{Ptr{Cvoid}}(), Ref{Stream}()
    @satom satom_device_open(device_name::Cstring, device)
    @satom satom_stream_wrap(device[], native, stream)
    try
        return f(stream[])
    finally
        ccall(symbol(libsatom, :satom_stream_destroy), Cvoid, (Stream,), stream[])
    end
end

"A `satom_interrupt_check`. It takes a Ctrl-C that was held back, which must not unwind through C."
function take_interrupt(::Ptr{Cvoid})
    try
        reenable_sigint(Returns(Cint(0)))
    catch
        Cint(1)
    end
end

"""
Call `f(stream)` and wait for its work, with the `arrays` kept alive. So a GPU's errors are thrown
by the call that caused them, and a structure may pass between tasks and their streams.
"""
function on_stream(f, S::Type, arrays...)
    return open_stream(queue(S)...) do stream
        interrupt_check = @cfunction(take_interrupt, Cint, (Ptr{Cvoid},))
        @satom satom_stream_set_interrupt(stream, interrupt_check, C_NULL)
        disable_sigint() do
            GC.@preserve arrays try
                f(stream)
            finally
                @satom satom_stream_wait(stream)
            end
        end
    end
end
