"""A peer group's leader makes its access between two warp barriers.

The model check runs one thread, so it cannot follow warp combining. This reads the control flow of
the functions that combine instead.
"""

import pytest
from support import toolchain
from support.checker import sources
from support.checker.machine import operation_for
from support.checker.requests import Kind, requests_for

BARRIER = "bar.warp.sync"
LONGEST_ROUTE = 8

LOOPS = (Kind("mul", "u32"), Kind("add", "u8", has_result=False))
BITS = (Kind("or", "u8"), Kind("xor", "u16", has_result=False))
REQUESTS = requests_for(LOOPS + BITS, "device", "global")


@pytest.fixture(scope="module")
def kernels(tmp_path_factory):
    folder, header = tmp_path_factory.mktemp("combining"), toolchain.INCLUDE / "satom/atomic.h"
    ptx = sources.compile_cuda(REQUESTS, 90, folder, header, sources.satom_call)
    return sources.kernels_in(ptx, REQUESTS)


def event(name, modifiers):
    if name in ("atom", "red"):
        operation = operation_for(name, modifiers)
        return f"update.{operation.order}.{operation.scope}"
    if (name, *modifiers) == ("fence", "acquire", "cta"):  # only for ptxas's optimizer
        return None
    return ".".join((name, *modifiers)) if name in ("bar", "fence") else None


def routes(function):
    """The barriers, fences and updates on each way through a function. Retries count once."""
    states, finished = [(0, ())], set()
    for position, route in states:
        assert len(route) < LONGEST_ROUTE, f"a barrier or fence is inside a loop: {route}"
        guard, name, modifiers, operands = function.instructions[position]
        following = [(position + 1, route)] if guard else []
        if name == "ret":
            finished.add(route)
        elif name == "bra":
            following.append((operands[0], route))
        else:
            step = event(name, modifiers)
            is_new = step and (step == BARRIER or route[-1:] != (step,))
            following.append((position + 1, (*route, step) if is_new else route))
        states += [state for state in dict.fromkeys(following) if state not in states]
    return finished


@pytest.mark.parametrize("asked", REQUESTS, ids=str)
def test_the_leader_acts_between_barriers(kernels, asked):
    (combining,) = {i.operands[1] for i in kernels[asked].instructions if i.name == "call"}
    gather, qualifier = (BARRIER,), asked.order
    if asked.order == "seq_cst":
        gather = BARRIER, "fence.sc.gpu"
        qualifier = "acquire" if asked.kind.has_result else "relaxed"
    update = f"update.{qualifier}.gpu"

    leader, follower = (*gather, update, BARRIER), (*gather, BARRIER)
    # In a loop, the lanes of a small group each make their own access.
    alone = {(update,)} if asked.kind in LOOPS else set()
    assert routes(combining) == {leader, follower} | alone
