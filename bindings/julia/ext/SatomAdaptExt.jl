# Lets a `Scoped` array be a kernel's argument.
module SatomAdaptExt

using Adapt: Adapt
using Satom: Scoped

Adapt.adapt_structure(to, A::Scoped{scope}) where {scope} =
    Scoped{scope}(Adapt.adapt(to, parent(A)))

end
