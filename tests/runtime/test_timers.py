"""Timers on the CPU, and their place among captures and resets on a GPU."""

import ctypes as c
import time

from support import arrays
from support.cuda import EVERY_DRIVER, refused, with_drivers


def read(library, timer):
    seconds = c.c_double()
    library.call("timer_read", timer, c.byref(seconds))
    return seconds.value


def check_marks(stream):
    library = stream.library
    timer = library.make("timer_create", stream.device)
    with refused("has not been started"):
        stream.call("timer_stop", timer)
    before = time.monotonic()
    stream.call("timer_start", timer)
    stream.call("timer_stop", timer)
    seconds, around = read(library, timer), time.monotonic() - before
    stream.call("timer_start", timer)
    with refused("has not been stopped"):
        read(library, timer)
    return timer, seconds, around


def test_a_timer_on_the_cpu(library):
    timer, seconds, around = check_marks(arrays.Device(library, "cpu"))
    assert 0 < seconds < around
    library.raw.satom_timer_destroy(c.c_void_p(timer))


@with_drivers(*EVERY_DRIVER)
def test_a_timer_on_a_gpu(driver):
    stream = driver.stream()
    timer, seconds, around = check_marks(stream)
    assert seconds == 1e-3 if driver.is_fake else 0 <= seconds < around
    with refused("`timer` is on cuda:0, but the stream is on cpu"):
        arrays.Device(driver.library, "cpu").call("timer_start", timer)
    with driver.capture(stream), refused("a timer cannot be captured"):
        stream.call("timer_stop", timer)
    driver.reset()
    with refused("`timer` was made before cuda:0 was reset"):
        arrays.Device(driver.library, "cuda:0").call("timer_stop", timer)
    driver.library.raw.satom_timer_destroy(c.c_void_p(timer))
