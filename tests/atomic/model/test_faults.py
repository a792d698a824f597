"""The check fails on faults: planted in real PTX, shipped by others, or written into rules.h."""

import itertools

import pytest
from support.checker import sources
from support.checker.casting import (
    REACH,
    SCOPES,
    Repertoire,
    first_violation,
    outcome_is_allowed,
)
from support.checker.paths import BrokenOperation, paths_of
from support.checker.requests import ADD, BASIC_KINDS, KINDS, Kind, Request, requests_for
from support.checker.shapes import SHAPES


@pytest.fixture(scope="module")
def sound():
    return sources.from_lowering(requests_for(KINDS, "device"), 90)


def culprit(violation):
    """The shape, and the names of the players."""
    assert violation, "the fault went unnoticed"
    return violation.shape, [name for name, _ in violation.cast]


def planted(kernels, request, old, new):
    """The basic kernels, and one in which instructions spelt `old` are spelt `new`, or skipped."""

    def edited(instruction):
        spelling = ".".join((instruction.name, *instruction.modifiers))
        if old not in spelling:
            return instruction
        if not new:
            return instruction._replace(guard="0")
        name, *modifiers = spelling.replace(old, new).split(".")
        return instruction._replace(name=name, modifiers=tuple(modifiers))

    faulty = tuple(map(edited, kernels[request].instructions))
    assert faulty != kernels[request].instructions
    basic = {other: kernel for other, kernel in kernels.items() if other.kind in BASIC_KINDS}
    return basic | {request: kernels[request]._replace(instructions=faulty)}


def request_for(kind, order, failure=None):
    return Request(kind, order, failure, "device", None)


@pytest.mark.parametrize(
    ("named", "old", "new", "shape"),
    [
        ("load u32 seq_cst", "fence", None, "store buffering"),
        ("store u32 seq_cst", "fence", None, "message passing"),
        ("store u32 seq_cst", "fence.sc", "fence.acq_rel", "2+2W"),
        ("store_mul u64 seq_cst", "fence", None, "message passing"),
        ("fence acquire", "fence", None, "message passing"),
        ("fence release", "release", "acquire", "message passing"),
        ("fence seq_cst", "sc", "acq_rel", "store buffering"),
        ("fence acq_rel", "gpu", "cta", "message passing"),
        ("store u32 release", "gpu", "cluster", "message passing"),
        ("load u8 relaxed", "gpu", "cta", "message passing"),
        ("store_add u32 relaxed", "gpu", "cta", "message passing"),
        ("max f32 acquire", "acquire.gpu.cas", "relaxed.gpu.cas", "message passing"),
        ("cas u8 acquire/acquire", "ld.acquire", "ld.relaxed", "message passing"),
        ("cas u8 acquire/acquire", "atom.acquire", "atom.relaxed", "message passing"),
    ],
)
def test_a_planted_fault(sound, named, old, new, shape):
    (request,) = (request for request in sound if str(request) == f"{named} device")
    found, players = culprit(first_violation(planted(sound, request, old, new), "device"))
    assert found == shape
    assert any(str(request) in player for player in players)


def test_an_update_that_skips_its_write(sound):
    skipping = planted(sound, request_for(ADD, "release"), "atom", "ld")
    with pytest.raises(BrokenOperation, match="add u32 release device: it writes nothing"):
        first_violation(skipping, "device")


@pytest.mark.parametrize(
    ("named", "fits"),
    [
        ("global", {"global"}),
        ("shared", {"shared"}),
        ("shared::cluster", {"shared", "remote"}),
        ("local", set()),
    ],
)
@pytest.mark.parametrize("space", REACH)
def test_an_access_in_the_wrong_state_space(sound, named, fits, space):
    request = request_for(ADD, "relaxed")
    kernel = planted(sound, request, ".add", f".{named}.add")[request]
    if space in fits:
        assert paths_of(request, kernel, space)
    else:
        with pytest.raises(BrokenOperation, match=f"it names .{named} for a cell in {space}"):
            paths_of(request, kernel, space)


def test_llvm_22_drops_the_order_of_atomicrmw(sound, tmp_path):
    request = request_for(ADD, "seq_cst")
    kernels = sound | sources.from_llvm([request], 90, tmp_path, legalize=False)
    shape, players = culprit(first_violation(kernels, "device"))
    assert shape == "message passing" and str(request) in players


def check_cuda(sound, request, folder, header, statement):
    ptx = sources.compile_cuda([request], 90, folder, header, lambda _: statement)
    violation = first_violation(sound | sources.kernels_in(ptx, [request]), "device")
    assert culprit(violation)[0] == "message passing"
    return str(dict(violation.cast)[str(request)])


def test_the_builtin_compare_exchange_of_cuda_loses_an_acquire(sound, tmp_path):
    request = request_for(Kind("cas", "u32"), "release", "acquire")
    statement = """__nv_atomic_compare_exchange_n(cell, &old, value, false, __NV_ATOMIC_RELEASE,
                                                  __NV_ATOMIC_ACQUIRE, __NV_THREAD_SCOPE_DEVICE)"""
    path = check_cuda(sound, request, tmp_path, "cuda_runtime.h", statement)
    assert path == "atom.release.gpu (fails)"


@pytest.mark.slow
def test_the_narrow_compare_exchange_of_libcudacxx_can_fail_without_an_acquire(sound, tmp_path):
    request = request_for(Kind("cas", "u8"), "acquire", "acquire")
    statement = """cuda::atomic_ref<unsigned char, cuda::thread_scope_device>(*cell)
                       .compare_exchange_strong(old, value, cuda::memory_order_acquire)"""
    assert check_cuda(sound, request, tmp_path, "cuda/atomic", statement) == "ld.relaxed.gpu"


def needs_orders(shape):
    return any(role.order != "relaxed" for role in shape.roles)


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in SHAPES if needs_orders(SHAPES[name])])
def test_a_shape_is_allowed_without_its_orders(sound, name):
    """Otherwise a player could pass by being unable to produce the outcome at all."""
    relaxed = {
        r: kernel for r, kernel in sound.items() if {r.order, r.failure} <= {"relaxed", None}
    }
    threads = SHAPES[name].threads
    twin = SHAPES[name]._replace(
        threads=tuple(tuple(role._replace(order="relaxed") for role in t) for t in threads)
    )
    casts = list(Repertoire(relaxed, "global").casts(twin, varied=1))
    assert casts and all(outcome_is_allowed(twin, cast, "device") for cast in casts)


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in SHAPES if len(SHAPES[name].threads) > 1])
@pytest.mark.parametrize(("scope", "spread"), list(itertools.pairwise(SCOPES)))
def test_a_shape_is_allowed_beyond_its_scope(name, scope, spread):
    repertoire = Repertoire(sources.from_lowering(requests_for(BASIC_KINDS, scope), 90), "global")
    cast = [repertoire.default_player(role) for role in SHAPES[name].roles]
    assert outcome_is_allowed(SHAPES[name], cast, spread)
