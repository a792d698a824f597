# Prints what the package takes the headers to say, as static assertions in C.

using Satom: Satom

holds(c, value) = println("_Static_assert(($c) == $(Int(value)), \"$c\");")

for (T, name) in (
    Satom.Target => "target", Satom.LowerRequest => "lower_request", Satom.LowerOptions => "lower_options",
    Satom.CNumber => "number", Satom.ScatterRequest => "scatter_request", Satom.MapOptions => "map_options",
    Satom.MapInfo => "map_info", Satom.HLLView => "hll_view",
)
    holds("sizeof(satom_$name)", sizeof(T))
    for (i, member) in enumerate(fieldnames(T))
        holds("offsetof(satom_$name, $member)", fieldoffset(T, i))
        holds("sizeof(((satom_$name *)0)->$member)", sizeof(fieldtype(T, i)))
    end
end

constants(prefix, table) = foreach(((name, value),) -> holds(uppercase("satom_$prefix$name"), value), table)

constants("", zip((:relaxed, :relaxed, :acquire, :release, :acq_rel, :seq_cst), Satom.ORDERS))
constants("", pairs(Satom.SCOPES))
constants("", zip((:generic, :global, :shared), (Satom.SPACES[space] for space in (0, 1, 3))))
constants("op_", pairs(Satom.OPERATIONS))
constants("kind_", pairs(Satom.KINDS))
constants("hll_", pairs(Satom.PROFILES))
constants("", zip(Satom.FAILURES, Iterators.countfrom(1)))
constants("", zip((:i8, :u64, :f16), map(Satom.number_code, (Int8, UInt64, Float16))))
constants("scatter_", (
    name => findfirst(==(op), Satom.SCATTER_OPERATORS) - 1 for (name, op) in
    (:add => +, :mul => *, :min => min, :max => max, :assign => Satom.right, :argmin => findmin, :argmax => findmax)
))
constants("", (
    name => getfield(Satom, name) for name in
    (:LOWER_LLVM, :LOWER_MAX_TEXT, :MAX_BINS, :HISTOGRAM_ACCUMULATE, :SCATTER_REPRODUCIBLE)
))
holds("sizeof(satom_lower_error)", Satom.LOWER_ERROR_BYTES)
