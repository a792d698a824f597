"A stand-in for the interface of Adapt.jl 4."
module Adapt

adapt(to, x) = adapt_structure(to, x)
adapt_structure(to, x) = adapt_storage(to, x)
adapt_storage(to, x) = x

end
