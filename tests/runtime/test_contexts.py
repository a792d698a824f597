"""A call works whichever context is current, and leaves the caller's as they were."""

import ctypes as c

import numpy as np
from support.cuda import REAL, fake, refused, with_drivers
from support.maps import Map

INVALID_CONTEXT = 201


def other_context(driver):
    """Makes one current: another GPU's, or a second one on the same GPU."""
    if driver.is_fake:
        driver.enter(1)
    else:
        driver.make("CtxCreate_v2", 0, 0)


@with_drivers(fake(GPUS=2), REAL)
def test_the_callers_contexts_are_kept(driver):
    stream = driver.stream()
    table, keys = Map(stream, "u64", capacity=100), stream.put(np.arange(3))
    other_context(driver)
    other, primary = (driver.make("CtxPopCurrent_v2") for _ in range(2))
    for stack in [], [primary], [other], [other, primary], [primary, other]:
        for context in stack:
            driver.call("CtxPushCurrent_v2", context)
        table.call("clear")
        table.call("insert", keys, 0, 3, 0)
        with refused("is not in memory that cuda:0 can reach"):
            table.call("insert", 4096, 0, 3, 0)
        assert driver.is_fake or table.size() == 3
        assert [driver.make("CtxPopCurrent_v2") for _ in stack] == stack[::-1]
        assert driver.attempt("CtxPopCurrent_v2", c.byref(c.c_void_p())) == INVALID_CONTEXT
