"""JAX's results are on the input's device in any setting, and its tracers are refused."""

import contextlib

import numpy as np
import pytest
from bindings.python.kinds import only

pytestmark = only("jax")


def results(satom, keys, device):
    table = satom.Map("int64", "int64", device=device)
    table.apply(keys, keys)
    counts = satom.histogram(keys, 3, (0, 3))
    values, found = table.find(keys)
    assert counts.tolist() == [0, 1, 3]
    assert (values.tolist(), found.tolist()) == ([[1, 6], [6, 6]], [[True, True]] * 2)
    assert sorted(table.items()[1].tolist()) == [1, 6]
    return [counts, values, found, table.contains(keys), *table.items()]


def mesh_of(jax, devices):
    return jax.sharding.Mesh(np.array(devices), ("x",))


def settings(jax):
    cpus = jax.devices("cpu")
    explicit = jax.make_mesh((2,), ("x",), (jax.sharding.AxisType.Explicit,), devices=cpus[:2])
    return {
        "none": contextlib.nullcontext,
        "default": lambda: jax.default_device(cpus[1]),
        "one": lambda: jax.set_mesh(mesh_of(jax, cpus[1:2])),
        "all": lambda: jax.set_mesh(mesh_of(jax, cpus)),
        "explicit": lambda: jax.set_mesh(explicit),
        "accelerators": lambda: jax.set_mesh(mesh_of(jax, jax.devices()[:1])),
        "no-jit": jax.disable_jit,
    }


@pytest.mark.parametrize("x64", [False, True])
@pytest.mark.parametrize(
    "setting", ["none", "default", "one", "all", "explicit", "accelerators", "no-jit"]
)
def test_results_are_where_the_input_is(satom, kind, setting, x64):
    jax, rows = kind.jax, np.int32([[1, 2], [2, 2]])
    home = jax.devices(kind.home.platform)[-1]
    with jax.default_device(home):
        free = jax.numpy.array(rows)
    replicated = jax.sharding.NamedSharding(mesh_of(jax, [home]), jax.sharding.PartitionSpec())
    for keys in (free, jax.device_put(rows, home), jax.device_put(rows, replicated)):
        with jax.enable_x64(x64), settings(jax)[setting]():
            made = results(satom, keys, kind.device if home.platform == "cpu" else home)
        for array in made:
            assert (array.devices(), array.committed) == ({home}, keys.committed)


def test_an_array_in_pinned_memory_is_on_the_cpu(satom, kind):
    place = kind.jax.sharding.SingleDeviceSharding(kind.home, memory_kind="pinned_host")
    pinned = kind.jax.device_put(np.array([1, 2, 2]), place)
    assert satom.histogram(pinned, 2).tolist() == [1, 2]


def test_arrays_that_are_not_one_piece_of_memory_are_refused(satom, kind):
    jax = kind.jax
    mesh, spec = mesh_of(jax, jax.devices("cpu")), jax.sharding.PartitionSpec
    for axes in (spec(), spec("x")):
        spread = jax.device_put(np.arange(8), jax.sharding.NamedSharding(mesh, axes))
        with pytest.raises(TypeError, match="`samples` is on 4 devices"):
            satom.histogram(spread, 2)
    deleted = kind.put([1])
    deleted.delete()
    for samples in (deleted, jax.random.key(0)):
        with pytest.raises(TypeError, match="`samples` "):
            satom.histogram(samples, 2)


@pytest.mark.parametrize("transform", ["jit", "vmap", "grad", "jvp", "scan", "eval_shape"])
@pytest.mark.parametrize("in_mesh", [False, True])
def test_tracers_are_refused_and_constants_taken(satom, kind, transform, in_mesh):
    jax, x, constant = kind.jax, kind.put([1.0, 2.0]), kind.put([[1, 2], [2, 2]], "int32")
    table, sketch = satom.Map(float, float, device=kind.device), satom.HyperLogLog()

    def traced(call):
        def function(x):
            call(x)
            return x.sum()

        with jax.set_mesh(mesh_of(jax, [kind.home])) if in_mesh else contextlib.nullcontext():
            {
                "jvp": lambda: jax.jvp(function, (x,), (x,)),
                "scan": lambda: jax.lax.map(function, x),
                "eval_shape": lambda: jax.eval_shape(function, x),
            }.get(transform, lambda: getattr(jax, transform)(function)(x))()

    for name, call in [
        ("samples", lambda x: satom.histogram(x, 2)),
        ("bins", lambda x: satom.histogram([1], x)),
        ("range", lambda x: satom.histogram([1], 2, (0, x.max()))),
        ("index", lambda x: satom.scatter(np.zeros(2), x, 1)),
        ("values", lambda x: satom.scatter(np.zeros(2), [0, 1], x)),
        ("keys", table.find),
        ("values", lambda x: table.apply([0, 1], x)),
        ("items", sketch.add),
    ]:
        with pytest.raises(TypeError, match=f"`{name}` is being traced"):
            traced(call)
    traced(lambda _: results(satom, constant, kind.device))
