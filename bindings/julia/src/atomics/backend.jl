# The four operations on a pointer, built once from what each back end has:
#
#     access(backend, Val(operation), pointer, operands, order, failure_order, scope) -> old bits
#     native_operation(backend, op, T) -> the name of the operation that serves, or nothing

abstract type Backend end

function access end
function native_operation end

integer_operation(_) = nothing
for (op, name) in (:+ => :add, :- => :sub, :& => :and, :| => :or, :xor => :xor, :nand => :nand,
                   :min => :min, :max => :max)
    @eval integer_operation(::typeof($op)) = Val($(QuoteNode(name)))
end

# As Atomix does, but an operator of the user's may take something other than a number.
operand(::Type{T}, op, x) where {T} =
    op === right || (T <: Number && x isa Number) ? convert(T, x) : x

@inline function load(backend::Backend, p, ::Type{T}, order, scope) where {T}
    return from_bits(T, access(backend, Val(:load), p, (), order, nothing, scope))
end

@inline function store!(backend::Backend, p, ::Type{T}, x, order, scope) where {T}
    access(backend, Val(:store), p, (to_bits(convert(T, x)),), order, nothing, scope)
    return nothing
end

@inline function cas!(
    backend::Backend, p, ::Type{T}, expected, desired, order, failure, scope,
) where {T}
    wanted, new = convert(T, expected), to_bits(convert(T, desired))
    bits = to_bits(wanted)
    while true
        seen = access(backend, Val(:cas), p, (bits, new), order, failure, scope)
        old = from_bits(T, seen)
        success = seen == bits
        # `===` ignores padding, so try again if nothing else differed.
        (success || to_bits(old) != to_bits(wanted)) && return (; old, success)
        bits = seen
    end
end

@inline function modify!(backend::Backend, p, ::Type{T}, op::F, x, order, scope) where {T,F}
    value = operand(T, op, x)
    operation = op === right ? Val(:exchange) :
                value isa T ? native_operation(backend, op, T) : nothing
    operation === nothing && return update!(backend, p, T, op, value, order, scope)
    old = from_bits(T, access(backend, operation, p, (to_bits(value),), order, nothing, scope))
    return Pair{T,T}(old, op(old, value))
end

# Every read acquires if the order does, as `op` may follow the value as a pointer.
@inline function update!(backend::Backend, p, ::Type{T}, op::F, x, order, scope) where {T,F}
    reading = order === Val(:sequentially_consistent) ? Val(:acquire) : read_part(order)
    bits = access(backend, Val(:load), p, (), reading, nothing, scope)
    while true
        old = from_bits(T, bits)
        new = convert(T, op(old, x))
        seen = access(backend, Val(:cas), p, (bits, to_bits(new)), order, reading, scope)
        seen == bits && return Pair{T,T}(old, new)
        bits = seen
    end
end

"Why Julia's names for a request are wrong, or nothing."
function complaint(operation::Symbol, T::Type, order, failure, scope)
    role, orders = operation === :load  ? ("a load's order", READ_ORDERS) :
                   operation === :store ? ("a store's order", WRITE_ORDERS) :
                                          ("an order", keys(ORDERS))
    order in orders || return ConcurrencyViolationError(wrong_word(order, role, orders))
    if operation === :cas && !(failure in READ_ORDERS)
        return ConcurrencyViolationError(wrong_word(failure, "a failure's order", READ_ORDERS))
    end
    scope in keys(SCOPES) || return ArgumentError(wrong_word(scope, "a scope", keys(SCOPES)))
    operation === :fence || is_cell_type(T) || return ArgumentError(wrong_cell_type(T))
    return nothing
end

word(::Type{Val{name}}) where {name} = name
word(T::Type) = T
