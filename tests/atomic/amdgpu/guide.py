"""The code sequences of LLVM 22's "User Guide for AMDGPU Backend", section "Memory Model", from its
tables for GFX90A, GFX942, GFX10-GFX11 and GFX12. They are those for a language other than OpenCL,
in the default modes: no TgSplit, and WGP. Nothing here was taken from a compiler's output."""

import re
from typing import NamedTuple

# The guide has no clusters on these targets.
SCOPES = {"block": "workgroup", "cluster": "agent", "device": "agent", "system": "system"}


class Target(NamedTuple):
    # The counters of outstanding vector loads, vector stores and LDS operations.
    loads: str
    stores: str
    lds: str
    # Whether a work-group's wavefronts may run on two compute units, each with its own cache.
    spans_caches: bool
    # By scope; a scope that is left out has none.
    load_bits: dict
    store_bits: dict
    update_bits: dict
    writeback: dict
    invalidate: dict


def by_scope(workgroup="", agent="", system=""):
    return {"workgroup": workgroup, "agent": agent, "system": system}


def each(instruction, bits):
    return {scope: [f"{instruction} {bit}"] for scope, bit in bits.items()}


SC = by_scope("sc0", "sc1", "sc0 sc1")
SCOPE = by_scope("scope:SCOPE_SE", "scope:SCOPE_DEV", "scope:SCOPE_SYS")
BOTH_LEVELS = ["buffer_gl1_inv", "buffer_gl0_inv"]

TARGETS = {
    "gfx90a": Target(
        *("vmcnt", "vmcnt", "lgkmcnt"),
        spans_caches=False,
        load_bits=by_scope(agent="glc", system="glc"),
        store_bits=by_scope(),
        update_bits=by_scope(),
        writeback={"system": ["buffer_wbl2"]},
        invalidate={
            "agent": ["buffer_wbinvl1_vol"],
            "system": ["buffer_invl2", "buffer_wbinvl1_vol"],
        },
    ),
    "gfx942": Target(
        *("vmcnt", "vmcnt", "lgkmcnt"),
        spans_caches=False,
        load_bits=SC,
        store_bits=SC,
        # The three rows for a release alone give an update a store's bits. That contradicts the
        # rows for the other four orders, which this follows, and the text on sc0 above the table.
        update_bits=by_scope(system="sc1"),
        writeback=each("buffer_wbl2", {"agent": "sc1", "system": "sc0 sc1"}),
        invalidate=each("buffer_inv", {"agent": "sc1", "system": "sc0 sc1"}),
    ),
    "gfx1100": Target(
        *("vmcnt", "vscnt", "lgkmcnt"),
        spans_caches=True,
        load_bits=by_scope("glc", "glc", "glc"),
        store_bits=by_scope(),
        update_bits=by_scope(),
        writeback={},
        invalidate=by_scope(["buffer_gl0_inv"], BOTH_LEVELS, BOTH_LEVELS),
    ),
    # Its releases also wait for image and ray-tracing operations, where any is outstanding. The
    # table has no acquire fence at system scope, which is taken to be like the agent's.
    "gfx1201": Target(
        *("loadcnt", "storecnt", "dscnt"),
        spans_caches=True,
        load_bits=SCOPE,
        store_bits=SCOPE,
        update_bits=SCOPE,
        writeback=each("global_wb", {"system": "scope:SCOPE_SYS"}),
        invalidate=each("global_inv", SCOPE),
    ),
}


class Sequence(NamedTuple):
    """In the order in which they come. A fence has no access."""

    writeback: list
    waits_before: set
    access: str
    waits_after: set
    invalidate: list


def sequence(target, kind, order, scope, space, returns=True):
    """`kind` is load, store, atomic or fence, and `space` is global, ds or flat."""
    t = TARGETS[target]
    scope = "workgroup" if space == "ds" else SCOPES[scope]
    releases = order in ("release", "acq_rel", "seq_cst")
    acquires = order in ("acquire", "acq_rel", "seq_cst") and kind != "store"
    crosses_caches = t.spans_caches or scope != "workgroup"

    earlier = {t.loads, t.stores} if crosses_caches else set()
    earlier |= {t.lds} if space != "ds" or target == "gfx1201" else set()
    itself = {t.loads if returns else t.stores} if crosses_caches and space != "ds" else set()
    itself |= {t.lds} if space != "global" else set()

    bits = {"load": t.load_bits, "store": t.store_bits, "atomic": t.update_bits}
    access = "" if kind == "fence" else f"{space}_{kind} {bits[kind][scope] * (space != 'ds')}"
    return Sequence(
        writeback=t.writeback.get(scope, []) if releases and kind != "load" else [],
        waits_before=earlier if releases or (kind == "fence" and acquires) else set(),
        access=access.strip(),
        waits_after=itself if acquires and kind != "fence" else set(),
        invalidate=t.invalidate.get(scope, []) if acquires else [],
    )


def waits_in(instructions):
    """The counters that are waited for until they are zero."""
    counters = set()
    for text in instructions:
        if text.startswith("s_waitcnt "):
            counters |= set(re.findall(r"(\w+)\(0\)", text))
        elif match := re.fullmatch(r"s_wait(?:cnt)?_(\w+) (?:null, )?0x0", text):
            counters |= set(match[1].split("_"))
    return counters


def is_cache_operation(text):
    return re.match(r"(buffer|global)_(wb|inv|gl\d_inv)", text)


def access_of(text):
    """An instruction's space, kind and scope bits, if it is an access."""
    if is_cache_operation(text) or not (match := re.match(r"(global|flat|ds)_([a-z]+)", text)):
        return None
    kinds = {"load": "load", "read": "load", "store": "store", "write": "store"}
    kind = "atomic" if "xchg" in text else kinds.get(match[2], "atomic")
    # On an atomic, glc and sc0 ask for the old value.
    wanted = r"sc1|scope:\w+" if kind == "atomic" else r"glc|dlc|sc0|sc1|scope:\w+"
    return " ".join([f"{match[1]}_{kind}", *re.findall(rf"\b(?:{wanted})\b", text)])


def departure(code, wanted):
    """How the instructions differ from the sequence, if they do. More waits do no harm, and a CAS
    loop may begin with a load."""
    caches = [i for i, text in enumerate(code) if is_cache_operation(text)]
    if [code[i] for i in caches] != wanted.writeback + wanted.invalidate:
        return "other cache operations"
    writebacks, invalidates = caches[: len(wanted.writeback)], caches[len(wanted.writeback) :]
    end = min(invalidates, default=len(code))

    accesses = [i for i, text in enumerate(code) if access_of(text)]
    if "atomic" in wanted.access:
        accesses = [i for i in accesses if "load" not in access_of(code[i])]
    if [access_of(code[i]) for i in accesses] != [wanted.access] * bool(wanted.access):
        return "another access"
    middle = accesses[0] if accesses else end
    if middle > end or any(i > middle for i in writebacks):
        return "a cache operation on the wrong side"

    if not wanted.waits_before <= waits_in(code[:middle]):
        return "no wait for earlier accesses"
    if writebacks and not {"vmcnt", "storecnt"} & waits_in(code[writebacks[0] : middle]):
        return "no wait for the writeback"
    if not wanted.waits_after <= waits_in(code[middle:end]):
        return "no wait for the access"
    return None
