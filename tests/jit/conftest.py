import pytest
from support import jit, toolchain


@pytest.fixture(autouse=True)
def cache(tmp_path, tmp_path_factory, monkeypatch):
    """Each test has a cache of its own, and the pinned NVRTC where there is one."""
    monkeypatch.setenv("SATOM_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("POCL_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "pocl"))
    if (toolchain.TOOLS / "cuda-13").exists():
        monkeypatch.setenv("SATOM_NVRTC", str(toolchain.TOOLS / "cuda-13/lib"))
    return tmp_path / "cache"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        given = item.callspec.params if hasattr(item, "callspec") else {}
        on_cpu = "cpu" in (*item.fixturenames, given.get("device"), given.get("target"))
        if on_cpu and item.path.parent.name == "jit":
            item.add_marker("opencl")


def opened(target):
    if target == "cpu":
        jit.need_pocl()
    kernels = jit.Kernels(target)
    yield kernels
    kernels.close()


@pytest.fixture(params=["cpu", pytest.param("cuda:0", marks=pytest.mark.gpu)])
def device(request):
    yield from opened(request.param)


@pytest.fixture(params=["cpu", 90])
def target(request):
    """Both compilers, with no need of a GPU."""
    yield from opened(request.param)


@pytest.fixture
def cpu():
    yield from opened("cpu")


@pytest.fixture
def sm_90():
    yield from opened(90)


@pytest.fixture
def gpu():
    yield from opened("cuda:0")
