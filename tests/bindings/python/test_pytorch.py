"""PyTorch's tracers, transforms and unusual tensors get the right result or a clear refusal."""

import collections
import logging
import warnings

import numpy as np
import pytest
from bindings.python.kinds import only

pytestmark = only("torch-cpu", "torch-cuda")

SOURCE = """
SATOM_KERNEL void fetch(SATOM_GLOBAL_PTR(float) to, SATOM_GLOBAL_PTR(const float) from, float b) {
    to[satom_global_index(0)] = from[satom_global_index(0)] + b;
}"""


class Uses:
    """A call for each argument that takes a tensor. Given [1., 2.], it returns its row's list."""

    def __init__(self, satom, kind, kernel):
        self.satom, self.kernel, self.device = satom, kernel, kind.device
        self.pair, self.ones = kind.put([1, 2], "float32"), kind.put([1, 1], "float32")
        self.sums, self.index = kind.put([0, 0, 0], "float32"), kind.put([1, 0])
        self.table = satom.Map("float32", "float32", device=self.device)
        self.table.insert(self.pair, [10, 20])

    def samples(self, x):
        return self.satom.histogram(x, 3, (0, 3))

    def edges(self, x):
        return self.satom.histogram([1, 1.5, 5], x)

    def out(self, x):
        self.satom.scatter(x, [0, 0], 1)
        return x

    def values(self, x):
        self.satom.scatter(self.sums, self.index, x)
        return self.sums

    def items(self, x):
        sketch = self.satom.HyperLogLog(device=self.device)
        sketch.add(x)
        return np.array([round(sketch.estimate())])

    def found(self, x):
        return self.table.find(x)[0]

    def contained(self, x):
        return self.table.contains(x)

    def erased(self, x):
        self.table.erase(x)
        return np.array([len(self.table)])

    def stored_keys(self, x):
        self.table.apply(x, 1)
        return self.table.find([1, 2])[0]

    def stored_values(self, x):
        self.table.apply([1, 2], x)
        return self.table.find([1, 2])[0]

    def members(self, x):
        members = self.satom.Set("float64", device=self.device)
        members.insert(x)
        return members.contains([1, 3])

    def written(self, x):
        self.kernel(1, 2, (x, [5, 6], 0))
        return x

    def source(self, x):
        self.kernel(1, 2, (self.sums, x, 1))
        return self.sums


# Each use, the argument's name, and the result.
USES = {
    "samples": ("samples", [0, 1, 1]),
    "edges": ("bins", [2]),
    "out": ("out", [3, 2]),
    "values": ("values", [2, 1, 0]),
    "items": ("items", [2]),
    "found": ("keys", [10, 20]),
    "contained": ("keys", [True, True]),
    "erased": ("keys", [0]),
    "stored_keys": ("keys", [11, 21]),
    "stored_values": ("values", [11, 22]),
    "members": ("keys", [True, False]),
    "written": (r"args\[0\]", [5, 6]),
    "source": (r"args\[1\]", [2, 3, 0]),
}
# The results of these vary smoothly with the tensor.
DIFFERENTIABLE = ["out", "values", "stored_values", "written", "source"]


@pytest.fixture
def torch(kind):
    with warnings.catch_warnings():
        for message in (".*prototype", ".*in beta", ".*deprecated"):
            warnings.filterwarnings("ignore", message)
        yield kind.torch


@pytest.fixture
def uses(satom, kind, kernel_from):
    """Gives (call, name, result) for each use, on objects of its own."""

    def each(*names):
        for use in names or USES:
            yield (
                getattr(Uses(satom, kind, kernel_from(SOURCE, "fetch", kind.device)), use),
                *USES[use],
            )

    return each


@pytest.fixture
def compiler_warnings(torch, caplog):
    torch.compiler.reset()
    logger = logging.getLogger("torch._dynamo")
    caplog.handler.setLevel(logging.WARNING)
    logger.addHandler(caplog.handler)
    yield lambda: caplog.messages
    logger.removeHandler(caplog.handler)


@pytest.fixture
def pair(kind):
    return lambda: kind.put([1, 2], "float32")


def tracers(torch):
    """Each records `call` for an example."""
    from torch.fx.experimental.proxy_tensor import make_fx

    class Model(torch.nn.Module):
        def __init__(self, call):
            super().__init__()
            self.call = call

        def forward(self, x):
            self.call(x)
            return x + 1

    def in_backward(call, x):
        class Twice(torch.autograd.Function):
            forward = staticmethod(lambda context, x: 2 * x)
            backward = staticmethod(lambda context, gradient: (call(gradient), gradient)[1])

        def gradient(x):
            return torch.autograd.grad(Twice.apply(x.requires_grad_()), x, x.detach())

        return make_fx(gradient)(x)

    def fx(**options):
        return lambda call, x: make_fx(Model(call), _allow_non_fake_inputs=True, **options)(x)

    return {
        "jit": lambda call, x: torch.jit.trace(Model(call), x, check_trace=False),
        "real": fx(),
        "fake": fx(tracing_mode="fake"),
        "symbolic": fx(tracing_mode="symbolic"),
        "pre-dispatch": fx(pre_dispatch=True),
        "backward": in_backward,
        "export": lambda call, x: torch.export.export(Model(call), (x,), strict=False),
    }


@pytest.mark.parametrize(
    "tracer", ["jit", "real", "fake", "symbolic", "pre-dispatch", "backward", "export"]
)
def test_a_tracer_that_would_miss_the_call_is_refused(torch, uses, pair, tracer):
    for call, _, _ in uses():
        with pytest.raises(TypeError, match="` is being traced.*custom_op"):
            tracers(torch)[tracer](call, pair())


@pytest.mark.parametrize("tracer", ["jit", "real", "fake", "export"])
def test_a_trace_takes_no_result_as_a_constant(satom, torch, pair, tracer):
    constant = pair()
    table = satom.Set("float32", device=constant.device)
    table.insert(constant)
    for call in (lambda x: table.items(), lambda x: satom.histogram(constant, 2)):
        with pytest.raises(TypeError, match="is being traced"):
            tracers(torch)[tracer](call, pair())
    found = []
    tracers(torch)[tracer](lambda x: found.append(satom.histogram([1, 2, 2], 2)), pair())
    assert found[0].tolist() == [1, 2]


def test_a_custom_operator_takes_a_call_into_any_trace(satom, kind, torch, pair):
    from torch.fx.experimental.proxy_tensor import make_fx

    @torch.library.custom_op("satom_tests::count", mutates_args=())
    def count(x: torch.Tensor) -> torch.Tensor:
        return satom.histogram(x, 3, (0, 3))

    count.register_fake(lambda x: x.new_empty(3, dtype=torch.int64))

    class Model(torch.nn.Module):
        def forward(self, x):
            return count(x) + 1

    traces = [make_fx(Model(), tracing_mode=mode)(pair()) for mode in ("real", "symbolic")]
    traces += [torch.jit.trace(Model(), pair()), torch.export.export(Model(), (pair(),)).module()]
    traces += [torch.compile(Model(), backend="aot_eager", fullgraph=True)]
    for trace in traces:
        assert trace(kind.put([0, 0], "float32")).tolist() == [3, 1, 1]


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_compiled_function_runs_the_call_between_its_graphs(torch, uses, pair, compiler_warnings):
    for call, _, result in uses():

        def model(x):
            return call(x / 2) * 1  # noqa: B023

        torch.compiler.reset()
        assert torch.compile(model, backend="aot_eager")(2 * pair()).tolist() == result
    assert not compiler_warnings()


def test_calls_stay_right_past_the_compilers_limit_of_recompilations(satom, kind, torch):
    def model():
        return [satom.histogram(samples, 1) for samples in inputs]

    inputs = [kind.put(np.ones([2] * n), dtype) for n in range(6) for dtype in ("i1", "f4", "i8")]
    torch.compiler.reset()
    counts = torch.compile(model, backend="eager")()
    assert [count.item() for count in counts] == [samples.numel() for samples in inputs]


def test_the_compiler_leaves_satoms_own_conversions_alone(satom, kind, torch):
    """It would turn their NumPy into PyTorch, whose arithmetic differs."""
    graphs, table = [], satom.Map("uint64", "bfloat16", device=kind.device)

    def model(out, keys):
        table.assign([2**64 - 1, 3], [0.1, 7])
        satom.scatter(out[::2], [0, 1], table.find(keys)[0])
        satom.scatter(out, [1], table.find([2**64 - 1])[0].tolist())
        return satom.histogram(out, 2), table.items()

    torch.compiler.reset()
    compiled = torch.compile(model, backend=lambda graph, _: graphs.append(graph) or graph)
    out = kind.put([0, 0, 0, 0], "float32")
    for times in range(1, 4):
        assert compiled(out, kind.put([3, 4], "int16"))[0].tolist() == [3, 1]
        assert out.tolist() == [7 * times, 0.10009765625 * times, 0, 0]
    files = [node.meta.get("stack_trace") or "" for graph in graphs for node in graph.graph.nodes]
    assert files and not [text for text in files if "satom/_" in text]


def test_a_whole_graph_cannot_hold_a_call(satom, torch, pair):
    class Model(torch.nn.Module):
        def forward(self, x):
            return satom.histogram(x, 2)

    torch.compiler.reset()
    with pytest.raises(RuntimeError, match="satom.histogram"):
        torch.compile(Model(), backend="eager", fullgraph=True)(pair())
    with pytest.raises(RuntimeError, match="satom.histogram"):
        torch.export.export(Model(), (pair(),), strict=True)
    with pytest.raises(TypeError, match="symbolic_trace cannot"):
        torch.fx.symbolic_trace(Model())


@pytest.mark.parametrize("transform", ["vmap", "grad", "jvp", "functionalize"])
def test_the_tensors_of_a_transform_are_refused(torch, uses, pair, transform):
    run = {
        "vmap": lambda f: torch.func.vmap(f)(pair().repeat(3, 1)),
        "grad": lambda f: torch.func.grad(f)(pair()),
        "jvp": lambda f: torch.func.jvp(f, (pair(),), (pair(),)),
        "functionalize": lambda f: torch.func.functionalize(f)(pair()),
    }[transform]
    for call, _, _ in uses():
        for view in (lambda x: x, lambda x: x.repeat(50)[98:]):
            with pytest.raises((TypeError, ValueError), match="` .*(torch.func|gradient)"):
                run(lambda x: (call(view(x)), x.sum())[1])  # noqa: B023


def settings(torch):
    """Each runs a function of no arguments where new tensors are not plain, or are watched."""
    from torch._subclasses import FakeTensorMode
    from torch.utils.flop_counter import FlopCounterMode

    def inside(make):
        def run(function):
            with make():
                function()

        return run

    def around(function):
        return lambda x: (function(), x.sum())[1]

    x = torch.ones(2)
    return {
        "fake": inside(lambda: FakeTensorMode(allow_non_fake_inputs=True)),
        "grad": lambda function: torch.func.grad(around(function))(x),
        "functionalize": lambda function: torch.func.functionalize(around(function))(x),
        "vmap": lambda function: torch.func.vmap(around(function))(x),
        "flops": inside(lambda: FlopCounterMode(display=False)),
        "meta": inside(lambda: torch.device("meta")),
        "autocast": inside(lambda: torch.autocast("cpu")),
        "inference": inside(torch.inference_mode),
    }


@pytest.mark.parametrize(
    "setting", ["fake", "grad", "functionalize", "vmap", "flops", "meta", "autocast", "inference"]
)
@pytest.mark.parametrize("step", [1, 2])
def test_plain_tensors_inside_a_mode_or_a_transform(torch, uses, pair, setting, step):
    for call, _, result in uses():
        x, found = pair().repeat_interleave(step)[::step], []
        try:
            settings(torch)[setting](lambda: found.append(call(x)))  # noqa: B023
        except TypeError as error:
            assert setting in ("fake", "grad", "functionalize") and "custom_op" in str(error)
            assert x.tolist() == [1, 2]
        else:
            assert found[0].tolist() == result


@pytest.mark.parametrize("with_gradients", [True, False])
def test_a_tangent_is_not_lost_in_silence(torch, uses, pair, with_gradients):
    forward = torch.autograd.forward_ad
    for call, name, result in uses():
        with forward.dual_level(), torch.set_grad_enabled(with_gradients):
            dual = forward.make_dual(pair(), pair())
            if call.__name__ in DIFFERENTIABLE:
                with pytest.raises(ValueError, match=f"`{name}` has a forward-mode gradient"):
                    call(dual)
            assert (
                call(dual.detach() if call.__name__ in DIFFERENTIABLE else dual).tolist() == result
            )


NESTS = {
    "list": list,
    "tuple": tuple,
    "iterator": iter,
    "after a number": lambda x: [1.0, x[1]],
    "rows": lambda x: [(x,), collections.deque([x])],
}


@pytest.mark.filterwarnings("ignore:.*cause the trace to be incorrect")
@pytest.mark.parametrize("nest", NESTS.values(), ids=NESTS)
def test_a_list_hides_no_tensor_from_the_checks(torch, uses, pair, nest):
    forward = torch.autograd.forward_ad
    for call, name, _ in uses("samples", "values", "items", "stored_values", "source"):
        for tracer in ("jit", "real"):
            with pytest.raises(TypeError, match="` is being traced"):
                tracers(torch)[tracer](lambda x: call(nest(x)), pair())  # noqa: B023
        with forward.dual_level(), pytest.raises(ValueError, match=f"`{name}` has a forward-mode"):
            call(nest(forward.make_dual(pair(), pair())))
        with pytest.raises(ValueError, match=f"`{name}` requires a gradient"):
            call(nest(pair().requires_grad_()))


def test_a_list_of_plain_tensors_is_read(uses, pair):
    for call, _, result in uses("samples", "values", "items", "stored_values", "source"):
        assert call(list(pair().cpu())).tolist() == result


def test_a_tangent_is_not_lost_as_a_kernels_number(kind, torch, kernel_from, pair):
    forward = torch.autograd.forward_ad
    with forward.dual_level(), pytest.raises(ValueError, match=r"`args\[2\]` has a forward-mode"):
        number = forward.make_dual(pair(), pair())[0]
        kernel_from(SOURCE, "fetch", kind.device)(1, 2, (pair(), pair(), number))


@pytest.mark.parametrize("form", ["whole", "strided", "negated"])
def test_autograd_sees_every_write(torch, uses, pair, form):
    def target():
        if form == "negated":
            return torch.complex(pair(), -pair()).conj().imag
        return pair() if form == "whole" else pair().repeat_interleave(2)[::2]

    for call, _, result in uses("out", "written"):
        x = target()
        loss = (pair().requires_grad_() * x).sum()
        assert call(x).tolist() == result
        with pytest.raises(RuntimeError, match="modified by an inplace operation"):
            loss.backward()
    for call, _, result in uses("out", "written"):
        with torch.inference_mode():
            x = target()
        assert call(x).tolist() == result


def test_a_refused_call_leaves_the_version_alone(satom, kind, torch, pair):
    x = pair()
    loss = (pair().requires_grad_() * x).sum()
    with pytest.raises(TypeError, match="is being traced"):
        tracers(torch)["real"](lambda _: satom.scatter(x, [0], [1]), pair())
    loss.backward()


def wrapper(torch, inner):
    class Doubled(torch.Tensor):
        """Stands for twice `inner`, and has no memory of its own."""

        @classmethod
        def __torch_dispatch__(cls, function, types, args=(), kwargs=None):
            return wrapper(torch, function(args[0].inner, *args[1:], **(kwargs or {})))

    made = torch.Tensor._make_wrapper_subclass(
        Doubled, inner.shape, inner.stride(), inner.storage_offset(), device=inner.device
    )
    made.inner = inner
    return made


def shrunk(tensor, size):
    tensor.untyped_storage().resize_(size)
    return tensor


def without_plain_memory(torch, x):
    from torch._subclasses import FakeTensorMode

    long = x.repeat(10**5)
    return {
        "wrapper": lambda: wrapper(torch, x),
        "wrapper's slice": lambda: wrapper(torch, long)[-2:],
        "masked": lambda: torch.masked.masked_tensor(x, x > 1),
        "fake": lambda: FakeTensorMode().from_tensor(x),
        "fake slice": lambda: FakeTensorMode().from_tensor(long)[-2:],
        "meta": lambda: long.to("meta")[-2:],
        "lazy": lambda: torch.nn.parameter.UninitializedBuffer(device=x.device),
        "nested": lambda: torch.nested.nested_tensor([x, x[:1]]),
        "jagged": lambda: torch.nested.nested_tensor([x, x[:1]], layout=torch.jagged),
        "sparse": x.to_sparse,
        "compressed": x[None].to_sparse_csr,
        "opaque": x.cpu().to_mkldnn,
        "quantized": lambda: torch.quantize_per_tensor(x, 0.5, 3, torch.quint8),
        "conjugated": lambda: (x * 1j).conj(),
        "freed": lambda: shrunk(x.clone(), 0),
        "freed slice": lambda: shrunk(long.clone()[-2:], 0),
        "shrunk": lambda: shrunk(x.clone(), 7),
        "shrunk and strided": lambda: shrunk(long.clone()[:: 10**5], 8),
        "freed and negated": lambda: shrunk((long * 1j).conj().imag[-2:], 0),
    }


def test_a_tensor_without_plain_memory_is_refused(torch, uses, pair):
    for form, make in without_plain_memory(torch, pair()).items():
        for call, name, _ in uses():
            with pytest.raises(TypeError, match=f"`{name}` "):
                call(make())
                pytest.fail(f"{call.__name__} took a tensor that is {form}")


def test_other_arguments_refuse_them_too(satom, kind, torch, pair):
    bad = wrapper(torch, pair().repeat(10**5))[-2:]
    for name, call in [
        ("index", lambda: satom.scatter(pair(), bad, 1)),
        ("range", lambda: satom.histogram(pair(), 2, (0, bad[0]))),
        ("bins", lambda: satom.histogram(pair(), bad[0])),
        ("key", lambda: bad[0] in satom.Set("float32", device=kind.device)),
        ("samples", lambda: satom.histogram([bad, bad], 2)),
    ]:
        with pytest.raises(TypeError, match=f"`{name}` "):
            call()


def test_pygs_indices_are_refused_and_their_tensors_taken(satom, kind):
    geometric = pytest.importorskip("torch_geometric")
    edges, out = geometric.EdgeIndex(kind.put([[0, 1, 1], [1, 0, 1]])), kind.put([0, 0])
    for index in (edges, edges[1], edges[:, 1:], geometric.Index(kind.put([0, 1, 1]))[1:]):
        with pytest.raises(TypeError, match=r"`index` is of type (Edge)?Index.*as_tensor\(\)"):
            satom.scatter(out, index, 1)
    satom.scatter(out, edges[1].as_tensor(), 1)
    assert out.tolist() == [1, 2]


def test_a_distributed_tensor_is_refused_and_its_local_part_taken(torch, uses, pair):
    from torch.distributed.tensor import DTensor, Shard, init_device_mesh

    group = torch.distributed
    group.init_process_group("gloo", store=group.HashStore(), rank=0, world_size=1)
    try:
        mesh = init_device_mesh(pair().device.type, (1,))
        for call, name, result in uses():
            spread = DTensor.from_local(pair(), mesh, [Shard(0)])
            with pytest.raises(TypeError, match=rf"`{name}` is of type DTensor.*to_local\(\)"):
                call(spread)
            assert call(spread.to_local()).tolist() == result
    finally:
        group.destroy_process_group()


def test_subclasses_and_views_with_plain_memory_are_taken(satom, torch, uses, pair):
    class Tagged(torch.Tensor):
        pass

    for make in (
        lambda: pair().as_subclass(Tagged),
        lambda: torch.nn.Parameter(pair(), requires_grad=False),
        lambda: torch.complex(pair(), -pair()).conj().imag,
        lambda: pair().repeat(3)[4:],
    ):
        for call, _, result in uses():
            assert call(make()).tolist() == result
    for empty in (pair()[2:], pair().new_empty(0, 3)):
        assert satom.histogram(empty, 2, (0, 1)).tolist() == [0, 0]
