# The CPU, on LLVM's atomic instructions. Base's `unsafe_modify!` is always a loop, and its other
# calls stop at 8 bytes. Every access is at system scope.

struct Host <: Backend end

native_operation(::Host, op, ::Type) = nothing
native_operation(::Host, op, ::Type{<:Base.BitInteger}) = integer_operation(op)

const LLVM_ORDERS = (;
    unordered = "monotonic", monotonic = "monotonic", acquire = "acquire", release = "release",
    acquire_release = "acq_rel", sequentially_consistent = "seq_cst",
)

function host_ir(operation::Symbol, T::Type, order::Symbol, failure)
    int = "i$(8sizeof(T))"
    orders = LLVM_ORDERS[order] * (operation === :cas ? " " * LLVM_ORDERS[failure] : "")
    tail = "$orders, align $(sizeof(T))"
    body = if operation === :load
        "%old = load atomic $int, $int* %cell $tail"
    elseif operation === :store
        "store atomic $int %1, $int* %cell $tail"
    elseif operation === :cas
        "%pair = cmpxchg $int* %cell, $int %1, $int %2 $tail\n" *
        "%old = extractvalue {$int, i1} %pair, 0"
    else
        is_unsigned_order = operation in (:min, :max) && T <: Unsigned
        name = operation === :exchange ? "xchg" : is_unsigned_order ? "u$operation" : operation
        "%old = atomicrmw $name $int* %cell, $int %1 $tail"
    end
    result = operation === :store ? "void" : "$int %old"
    return "%cell = inttoptr i64 %0 to $int*\n$body\nret $result"
end

@generated function access(
    ::Host, ::Val{operation}, p::Ptr{T}, operands::Tuple, order, failure, scope,
) where {operation,T}
    exception = complaint(operation, T, word(order), word(failure), word(scope))
    exception === nothing || return :(throw($exception))
    ir = host_ir(operation, T, word(order), word(failure))
    result = operation === :store ? Nothing : bits_type(T)
    types = Tuple{UInt,fieldtypes(operands)...}
    values = (:(operands[$i]) for i in 1:fieldcount(operands))
    return inlined(:(Base.llvmcall($ir, $result, $types, UInt(p), $(values...))))
end
