"""Small programs whose verdicts follow from the PTX ISA's chapter 8, by the section named."""

import pytest
from support.checker.axioms import Operation, Place, Thread
from support.checker.search import is_allowed

# Threads are in separate blocks of one device. "ld.relaxed.gpu x 1" reads 1, and an atom or a red
# names the value that it reads and then the one that it writes.
FORBIDDEN = {
    "8.8, a release and a later store": [
        "st.weak x 1; st.release.gpu y 1; st.relaxed.gpu y 2",
        "ld.acquire.gpu y 2; ld.weak x 0",
    ],
    "8.8, a load and a later acquire": [
        "st.weak x 1; st.release.gpu y 1",
        "ld.relaxed.gpu y 1; ld.acquire.gpu y 2; ld.weak x 0",
        "st.relaxed.gpu y 2",
    ],
    "8.9.2, observation through a red": [
        "st.weak x 1; st.release.gpu y 1",
        "red.relaxed.gpu y 1 2",
        "ld.acquire.gpu y 2; ld.weak x 0",
    ],
    "8.10.1, writes in causality order": [
        "st.weak x 1; st.release.gpu y 1",
        "ld.acquire.gpu y 1; st.weak x 2; ld.weak x 1",
    ],
    "8.10.3, morally strong updates": ["atom.relaxed.sys x 0 1", "atom.relaxed.sys x 0 1"],
    "8.10.3, a store inside an update": [
        "atom.relaxed.gpu x 0 1",
        "st.relaxed.gpu x 2; ld.relaxed.gpu x 1",
    ],
    "8.10.5, an update before the write that it reads": [
        "st.relaxed.gpu x 1",
        "atom.relaxed.gpu x 1 2",
        "ld.relaxed.gpu x 2; ld.relaxed.gpu x 1",
    ],
    "8.10.6, message passing": [
        "st.weak x 1; fence.release.sys; st.relaxed.sys y 1",
        "ld.relaxed.sys y 1; fence.acquire.sys; ld.weak x 0",
    ],
    "8.10.6, store buffering": [
        "st.weak x 1; fence.sc.sys; ld.weak y 0",
        "st.weak y 1; fence.sc.sys; ld.weak x 0",
    ],
    "8.11.1, an atom and a fence": [
        "st.weak x 1; st.release.gpu y 1",
        "atom.relaxed.sys y 1 2; fence.acquire.gpu; ld.weak x 0",
    ],
}
ALLOWED = {
    "8.7, a scope that leaves the other thread out": [
        "st.weak x 1; st.release.cluster y 1",
        "ld.acquire.sys y 1; ld.weak x 0",
    ],
    "8.9.2, no observation through another thread's store": [
        "st.weak x 1; st.release.gpu y 1",
        "ld.relaxed.gpu y 1; st.relaxed.gpu y 2",
        "ld.acquire.gpu y 2; ld.weak x 0",
    ],
    "8.10.3, updates that are not morally strong": [
        "atom.relaxed.cta x 0 1",
        "atom.relaxed.gpu x 0 1",
    ],
    "8.10.4, load buffering without dependencies": [
        "ld.weak x 1; st.weak y 1",
        "ld.weak y 1; st.weak x 1",
    ],
    "8.10.6, store buffering with fence.acq_rel": [
        "st.weak x 1; fence.acq_rel.sys; ld.weak y 0",
        "st.weak y 1; fence.acq_rel.sys; ld.weak x 0",
    ],
    "8.11.1, a red and a fence": [
        "st.weak x 1; st.release.gpu y 1",
        "red.relaxed.sys y 1 2; fence.acquire.gpu; ld.weak x 0",
    ],
}


def operation(text):
    opcode, *operands = text.split()
    name, order, scope = [*opcode.split("."), None][:3]
    if name == "fence":
        return Operation(name, order, scope)
    location, *values = operands
    return Operation(name, order, scope, location, *[None] * (name == "st"), *map(int, values))


def allows(threads):
    placed = [Thread(Place(0, n, n), tuple(thread)) for n, thread in enumerate(threads)]
    return is_allowed(placed, {"x": 0, "y": 0})


@pytest.mark.parametrize("name", FORBIDDEN | ALLOWED)
def test_verdict(name):
    threads = (FORBIDDEN | ALLOWED)[name]
    assert allows(map(operation, text.split(";")) for text in threads) == (name in ALLOWED)


def test_no_value_comes_from_thin_air():
    """8.10.4: each thread stores what it has loaded."""

    def copy(source, target):
        store = operation(f"st.weak {target} 42")._replace(depends_on=frozenset([0]))
        return operation(f"ld.weak {source} 42"), store

    assert not allows([copy("x", "y"), copy("y", "x")])
