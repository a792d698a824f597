"""Orders and scopes: in the code made for each kind of device, and on hardware."""

import re

import pytest
from support import matrix, opencl
from support.opencl import POCL, full, on_nvidia

# One of each way in which a request is carried out.
ROWS = [
    ("load", "u32", "fetch"),
    ("load", "u8", "fetch"),
    ("store", "u64", "store"),
    ("store", "u16", "store"),
    ("cas", "u32", "fetch"),
    ("cas", "i8", "fetch"),
    ("min", "i64", "fetch"),
    ("or", "u8", "store"),
    ("add", "f32", "fetch"),
    ("add", "f64x2", "store"),
]
ACQUIRES, RELEASES = {"acquire", "acq_rel", "seq_cst"}, {"release", "acq_rel", "seq_cst"}


def cases(scopes):
    """Each row in every order, with the scopes and spaces taking turns."""
    everything = [
        case for row in ROWS for case in matrix.variations(*row, scopes, ["global", "shared"])
    ]
    return everything[:: 2 * len(scopes) - 1]


def kernels(cases_, scopes):
    lines = ["#include <satom/atomic.h>"]
    for case in cases_:
        type_, space = opencl.c_type(case.type), "global" if case.space == "global" else "local"
        call = case.call("cell", "operand", "&old")
        lines.append(
            f"void {case.name}({space} {type_} *cell, {type_} operand, {type_} old) {{ {call}; }}"
        )
    for order in matrix.ORDERS:
        for scope in scopes:
            call = f"satom_fence(SATOM_{order.upper()}, SATOM_{scope.upper()})"
            lines.append(f"void fence__{order}__{scope}(void) {{ {call}; }}")
    return "\n".join(lines)


def functions(target, flags, text):
    """Each function's LLVM IR, with its blocks in source order."""
    result = opencl.clang(target, *flags, "-O1", "-S", "-emit-llvm", text=text)
    assert result.returncode == 0, result.stderr
    return dict(re.findall(r"^define [^@]*@(\w+)(.*?)^}", result.stdout, re.MULTILINE | re.DOTALL))


def reaches(body):
    """Each basic block's text, and the blocks that can follow it."""
    parts = re.split(r"^([\w.]+):.*$", body, flags=re.MULTILINE)
    texts = dict(zip(["entry", *parts[1::2]], parts[::2], strict=True))
    return texts, {name: re.findall(r"label %([\w.]+)", text) for name, text in texts.items()}


def paths(body, pattern):
    """What matches the pattern along each path through a function, taking no block twice."""
    texts, successors = reaches(body)

    def walk(block, seen):
        found = re.findall(pattern, texts[block])
        if not successors[block]:
            yield found
        for following in set(successors[block]) - seen:
            yield from (found + rest for rest in walk(following, seen | {following}))

    return list(walk("entry", {"entry"}))


def needs(case):
    """Whether the case must release, acquire and be in the seq_cst order."""
    orders = {case.order, case.failure}
    releases = case.op != "load" and case.order in RELEASES
    return releases, case.form == "fetch" and bool(orders & ACQUIRES), "seq_cst" in orders


def test_orders_on_scoped_atomics():
    """The constants are those of clang's opencl-c-base.h."""
    relaxed, acquire, release, acq_rel, seq_cst = 0, 2, 3, 4, 5
    scopes = {"block": 1, "cluster": 2, "device": 2, "system": 3}
    both_spaces = 3
    chosen = cases(scopes)
    bodies = functions("spir64", ["-cl-std=CL2.0"], kernels(chosen, scopes))

    def calls(name):
        for path in paths(bodies[name], r"@_Z\d+atomic_(\w+?)(?:_explicit|_fence)\w*\((.*)\)"):
            yield [(op, *map(int, re.findall(r" (\d+)(?:,|$)", words)[-3:])) for op, words in path]

    for case in chosen:
        releases, acquires, in_total_order = needs(case)
        scope = scopes[case.scope]
        assert any(calls(case.name)), case
        for path in calls(case.name):
            accesses = [call for call in path if call[0] != "work_item"]
            assert {call[-1] for call in path} == {scope}, case
            assert not releases or path[0] == ("work_item", both_spaces, release, scope), case
            assert not acquires or path[-1] == ("work_item", both_spaces, acquire, scope), case
            assert accesses[-1][-2] == (seq_cst if in_total_order else relaxed), case
            assert case.order != "relaxed" or case.failure != "relaxed" or path == accesses, case
    for order, value in zip(matrix.ORDERS, [None, acquire, release, acq_rel, seq_cst], strict=True):
        for name, scope in scopes.items():
            expected = [("work_item", both_spaces, value, scope)] if value else []
            assert list(calls(f"fence__{order}__{name}")) == [expected]


WORD_64 = "-cl-ext=+cl_khr_int64_base_atomics,+cl_khr_int64_extended_atomics"


@pytest.mark.parametrize("target", ["nvptx64-nvidia-nvcl", "x86_64-linux-gnu"])
def test_orders_on_relaxed_atomics(target):
    """A fence precedes a release and follows an acquire, and seq_cst leads with a full one."""
    scopes = ["block", "device"]
    chosen = cases(scopes)
    bodies = functions(target, ["-cl-std=CL1.2", "-Xclang", WORD_64], kernels(chosen, scopes))
    pattern = r"membar\.\w+|fence \w+|@_Z\d+atom|load volatile|atom\.global"

    def fences(scope, order):
        if "nvptx" in target:
            return {"membar.cta" if scope == "block" else "membar.gl"}
        return {f"fence {order}", "fence seq_cst"} | (
            {"fence acq_rel"} if order != "seq_cst" else set()
        )

    for case in chosen:
        releases, acquires, in_total_order = needs(case)
        assert any(paths(bodies[case.name], pattern)), case
        for path in paths(bodies[case.name], pattern):
            assert not releases or path[0] in fences(case.scope, "release"), case
            assert not in_total_order or path[0] in fences(case.scope, "seq_cst"), case
            assert not acquires or path[-1] in fences(case.scope, "acquire"), case
            if case.order == case.failure == "relaxed":
                assert not fences(case.scope, "acq_rel") & set(path), case
        if case[:2] == ("add", "f32") and case.space == "global" and "nvptx" in target:
            assert "cmpxchg" not in bodies[case.name]
    for order in matrix.ORDERS[1:]:
        for scope in scopes:
            [[fence]] = paths(bodies[f"fence__{order}__{scope}"], pattern)
            assert fence in fences(scope, order)


def test_orders_within_a_group_on_any_device():
    call = "satom_exchange(cell, 1, SATOM_ACQ_REL, SATOM_BLOCK)"
    text = f"#include <satom/atomic.h>\nvoid swap(local int *cell) {{ {call}; }}"
    body = functions("spir64", ["-cl-std=CL1.2"], text)["swap"]
    fence = "mem_fencej(i32 noundef 3)"  # of both spaces
    assert paths(body, r"mem_fencej\(.*?\)|atomic_xchg") == [[fence, "atomic_xchg", fence]]


MESSAGE_PASSING = [("pass_messages", 256, 1)], "RELEASE", "ACQUIRE"
STORE_BUFFERING = [("buffer_stores", 2, 1), ("both_missed", 1, 1)], "SEQ_CST", "SEQ_CST"


# Each runs where its relaxed twin can fail: x86 keeps messages in order, and on an H100 a load
# does not overtake the exchange that serves as a store.
@pytest.mark.parametrize(
    ("platform", "launches", "store", "load"),
    [on_nvidia(*MESSAGE_PASSING), full(POCL, *STORE_BUFFERING)],
)
def test_litmus(platform, launches, store, load, tmp_path):
    def weak_outcomes(store, load):
        options, text = (
            f"-DSTORE=SATOM_{store} -DLOAD=SATOM_{load}",
            "#include <atomic/opencl/litmus.cl>",
        )
        return sum(opencl.launch(platform, options, text, tmp_path, launches).values())

    assert weak_outcomes(store, load) == 0
    assert weak_outcomes("RELAXED", "RELAXED") > 0, "inconclusive: the twin saw nothing either"


def test_a_named_nvidia_gpu_still_gets_the_opencl_back_end():
    """clang then defines __CUDA_ARCH__ for OpenCL C too."""
    call = "satom_fetch_add(cell, 1, SATOM_ACQUIRE, SATOM_DEVICE)"
    text = f"#include <satom/atomic.h>\nvoid add(global half *cell) {{ {call}; }}"
    body = functions("nvptx64-nvidia-nvcl", ["-march=sm_60"], text)["add"]
    assert "cvt.rn.f16.f32" in body and "membar.gl" in body
