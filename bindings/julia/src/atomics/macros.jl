# The macros' syntax. Each form becomes a call of `atomically`, with orders and scope as `Val`s.

"""
    @atomic [order [scope]] a[i]             -> value
    @atomic [order [scope]] a[i] = x         -> nothing
    @atomic [order [scope]] a[i] += x        -> new
    @atomic [order [scope]] op(a[i], x)      -> old => new
    @atomic [order [scope]] a[i] op x        -> old => new

Load, store or update an array's element atomically, with any operator. Any other expression, such
as a field, goes to `Base.@atomic`.

`order` is one of Base's, and `:sequentially_consistent` unless given. `scope` names the threads of
a GPU that the access is atomic among: `:thread`, `:block`, `:cluster`, `:device` or `:system`. It
is `:device` unless given here or by [`Scoped`](@ref). On the CPU every access is at system scope.

The element is any bits type of 1, 2, 4, 8 or 16 bytes. Bounds are checked unless `@inbounds`.

```jldoctest
julia> a = [1, 2];

julia> Satom.@atomic a[end] += 10
12

julia> Satom.@atomic :monotonic :block max(a[1], 5)
1 => 5
```
"""
macro atomic(arguments...)
    count = length(arguments)
    is_infix = count > 3 || (count == 3 && is_place(arguments[1]) && !(arguments[2] isa QuoteNode))
    options = arguments[1:(end - (is_infix ? 3 : 1))]
    1 <= count && length(options) <= 2 || usage("@atomic [order [scope]] a[i] += x")
    form = is_infix ? Expr(:call, arguments[[end - 1, end - 2, end]]...) : arguments[end]

    if isexpr(form, :ref)
        return expand(load, form, (), READ_ORDERS, options)
    elseif isexpr(form, :(=)) && isexpr(form.args[1], :ref)
        return expand(store!, form.args[1], (form.args[2],), WRITE_ORDERS, options)
    elseif isexpr(form, :call, 3) && isexpr(form.args[2], :ref)
        op, place, x = form.args
        return expand(modify!, place, (as_function(op), x), keys(ORDERS), options)
    elseif isexpr(form, :.=)
        usage("@atomic [order [scope]] a[i] = x")
    elseif form isa Expr && endswith(string(form.head), '=') && isexpr(form.args[1], :ref)
        op = as_function(Symbol(chop(string(form.head))))
        return :(last($(expand(modify!, form.args[1], (op, form.args[2]), keys(ORDERS), options))))
    end
    return for_base(Symbol("@atomic"), __source__, arguments, length(options) == 2)
end

"""
    @atomicswap [order [scope]] a[i] = x -> old

Store `x`, and give what the element held. See [`@atomic`](@ref).
"""
macro atomicswap(arguments...)
    1 <= length(arguments) <= 3 && isexpr(arguments[end], :(=)) ||
        usage("@atomicswap [order [scope]] a[i] = x")
    options, (place, x) = arguments[1:(end - 1)], arguments[end].args
    isexpr(place, :ref) ||
        return for_base(Symbol("@atomicswap"), __source__, arguments, length(options) == 2)
    return :(first($(expand(modify!, place, (right, x), keys(ORDERS), options))))
end

"""
    @atomicreplace [order [failure_order] [scope]] a[i] expected => desired -> (; old, success)

Store `desired` if the element is `=== expected`. `failure_order` is `order` less its release,
unless given. See [`@atomic`](@ref).
"""
macro atomicreplace(arguments...)
    2 <= length(arguments) <= 5 ||
        usage("@atomicreplace [order [failure_order] [scope]] a[i] expected => desired")
    options, place, pair = arguments[1:(end - 2)], arguments[end - 1], arguments[end]
    if !isexpr(place, :ref)
        has_scope = length(options) == 3 || any(in(QuoteNode.(keys(SCOPES))), options)
        return for_base(Symbol("@atomicreplace"), __source__, arguments, has_scope)
    end
    second = length(options) == 2 ? (READ_ORDERS..., keys(SCOPES)...) : READ_ORDERS
    return on_words(or_default(options), (keys(ORDERS), second, keys(SCOPES))) do order, rest...
        has_scope = length(rest) == 2 || (length(rest) == 1 && rest[1] in keys(SCOPES))
        failure = length(rest) > has_scope ? Val(rest[1]) : read_part(Val(order))
        cell = cell_at(place, has_scope ? Val(rest[end]) : nothing)
        :(atomically(cas!, $cell, ($(esc(pair))::Pair)..., $(Val(order)), $failure))
    end
end

usage(form::String) = throw(ArgumentError("the form is `$form`"))

# `.+` is syntax, and no variable.
function as_function(op)
    is_dotted = op isa Symbol && op !== :.. && startswith(string(op), '.')
    return is_dotted ? Expr(:., Symbol(string(op)[2:end])) : op
end

or_default(options::Tuple) = isempty(options) ? (QuoteNode(:sequentially_consistent),) : options

is_place(expression) = isexpr(expression, (:ref, :.))

function for_base(name::Symbol, source::LineNumberNode, arguments::Tuple, has_scope::Bool)
    has_scope && throw(ArgumentError("only an array's element takes a scope, as in `a[i]`"))
    return esc(Expr(:macrocall, GlobalRef(Base, name), source, arguments...))
end

# The whole reference is escaped, or `end` would not be seen as part of it.
cell_at(place::Expr, scope) =
    esc(Expr(:ref, :($Cells($(place.args[1]), $scope)), place.args[2:end]...))

function expand(f, place::Expr, operands::Tuple, orders::Tuple, options::Tuple)
    return on_words(or_default(options), (orders, keys(SCOPES))) do order, scope...
        cell = cell_at(place, isempty(scope) ? nothing : Val(scope[1]))
        :(atomically($f, $cell, $(map(esc, operands)...), $(Val(order))))
    end
end

"""
The code that `build` gives for the symbols that the `options` stand for. An option that is no
literal becomes a branch for each of its `choices`, which neither dispatches nor allocates.
"""
function on_words(build, options::Tuple, choices::Tuple, words...)
    isempty(options) && return build(words...)
    rest(word) = on_words(build, Base.tail(options), Base.tail(choices), words..., word)
    options[1] isa QuoteNode && return rest(options[1].value)
    given = gensym(:given)
    message = "`$(options[1])` must be $(join(map(repr, choices[1]), ", ", " or "))"
    exception = choices[1] === keys(SCOPES) ? ArgumentError : ConcurrencyViolationError
    branches = foldr(choices[1]; init = :(throw($exception($message)))) do word, otherwise
        :($given === $(QuoteNode(word)) ? $(rest(word)) : $otherwise)
    end
    return :(let $given = $(esc(options[1])); $branches end)
end
