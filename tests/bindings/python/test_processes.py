"""Forks, signals and limits never hang or end the process. Each test runs in one of its own."""

import ctypes.util
import textwrap

import pytest

PRELUDE = """
import ctypes, faulthandler, mmap, os, resource, signal, sys, threading, time, traceback
import numpy as np
faulthandler.dump_traceback_later(60, exit=True)
os.environ.setdefault("OMP_NUM_THREADS", "3")

def in_child(work):
    child = os.fork()
    if child == 0:
        signal.alarm(20)
        try:
            work()
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0

def count():
    import satom
    assert satom.histogram(np.ones(10**6, np.int32), 1)[0] == 10**6

def helpers():
    names = [open(f"/proc/self/task/{task}/comm").read() for task in os.listdir("/proc/self/task")]
    return names.count("satom\\n")

def leave_room(room):
    used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + room, resource.RLIM_INFINITY))

def zeros():
    "Many seconds of work, in no memory."
    return np.frombuffer(mmap.mmap(-1, 2**35, mmap.MAP_PRIVATE, mmap.PROT_READ), np.int32)

def soon(handler):
    signal.signal(signal.SIGALRM, handler)
    signal.setitimer(signal.ITIMER_REAL, 0.05)
"""


@pytest.fixture
def run(run_python):
    def run_script(script, before=""):
        program = "import os\n" + before + PRELUDE + textwrap.dedent(script)
        return run_python("-Wignore::DeprecationWarning", "-c", program).split()

    return run_script


@pytest.mark.parametrize(
    ("parent", "child"), [("count", "count_then_fork"), ("count", "openmp"), ("openmp", "count")]
)
def test_fork_beside_openmp(run, parent, child):
    if not ctypes.util.find_library("gomp"):
        pytest.skip("libgomp is missing: install the package libgomp1")
    run(f"""
        def openmp():
            ctypes.CDLL("libgomp.so.1").GOMP_parallel(ctypes.CDLL(None).getpid, None, 3, 0)
        def count_then_fork():
            count(), in_child(count)
            assert helpers() == 2
        {parent}()
        in_child({child})
    """)


@pytest.mark.parametrize(
    "work",
    [
        "table.find(keys)",
        "table.items()",
        "table.apply(keys, 1)",
        "sketch.add(keys)",
        "satom.scatter(out, keys, 1)",
    ],
)
def test_fork_during_another_threads_calls(run, work):
    run(f"""
        import satom
        keys, out = np.arange(200_000), np.zeros(200_000, int)
        table, sketch = satom.Map(int, int), satom.HyperLogLog()
        table.apply(keys, 1)
        def forever():
            while True:
                {work}
        def use_everything():
            try:
                table.apply(keys, 1)
                assert len(table) == keys.size and np.ptp(table.find(keys)[0]) == 0
            except ValueError as error:
                assert {"apply" in work} and "forked while a call was changing" in str(error)
            sketch.add(keys)
            assert abs(sketch.estimate() / keys.size - 1) < 0.05
            satom.scatter(out, keys, 7, "assign")
            assert (out == 7).all()
        for _ in range(2):
            threading.Thread(target=forever, daemon=True).start()
        for _ in range(3):
            time.sleep(0.01)
            in_child(use_everything)
    """)


def test_a_fork_does_not_wait_for_a_call_whose_handler_needs_it(run):
    """The forking thread holds logging's lock."""
    run("""
        import logging, satom
        faulthandler.dump_traceback_later(20, exit=True)
        busy, idle, is_in_call = satom.Set("int32"), satom.Set("int32"), threading.Event()
        def use_both():
            idle.insert([1])
            try:
                len(busy)
            except ValueError as error:
                assert "forked while a call was changing the map" in str(error)
            else:
                raise AssertionError("the child took half a map")
        def spawn():
            is_in_call.wait()
            in_child(use_both)
            idle.insert([2])
        def handler(*_):
            is_in_call.set()
            while 2 not in idle:
                logging.getLogger("app")
                assert forker.is_alive() or 2 in idle
            raise KeyboardInterrupt
        forker = threading.Thread(target=spawn)
        forker.start()
        many = zeros()
        soon(handler)
        try:
            busy.insert(many)
        except KeyboardInterrupt:
            assert list(busy.items()) == [0]
    """)


def test_a_handler_may_use_a_sketch_that_waits_to_be_merged(run):
    run("""
        import satom
        faulthandler.dump_traceback_later(20, exit=True)
        pair, many = [satom.HyperLogLog(), satom.HyperLogLog()], zeros()
        for busy, idle in pair, pair[::-1]:
            merger = threading.Thread(target=idle.merge, args=[busy])
            def handler(*_):
                merger.start()
                time.sleep(0.1)
                idle.estimate()
                raise KeyboardInterrupt
            soon(handler)
            try:
                busy.add(many)
            except KeyboardInterrupt:
                merger.join()
    """)


def test_with_no_room_for_a_thread_the_bits_are_the_same(run):
    run("""
        import satom
        index, values = np.zeros(10**6, np.int32), np.random.rand(10**6).astype(np.float32)
        alone, helped = np.zeros((2, 1), np.float32)
        leave_room(2**20)
        satom.scatter(alone, index, values)
        assert helpers() == 0
        leave_room(2**32)
        satom.scatter(helped, index, values)
        assert helpers() == 2 and alone == helped
    """)


@pytest.mark.parametrize(("text", "threads"), [("5", 5), (" 4 ,2", 4), ("0", 0), ("3x", 0)])
def test_the_number_of_threads(run, text, threads):
    script = f"""
        import satom
        default = {threads} or len(os.sched_getaffinity(0))
        assert satom.get_num_threads() == default
        for threads in 1, 7:
            satom.set_num_threads(threads)
            count()
            assert satom.get_num_threads() == threads == helpers() + 1
        satom.set_num_threads(None)
        assert satom.get_num_threads() == default
    """
    run(script, before=f"os.environ['OMP_NUM_THREADS'] = {text!r}")


@pytest.mark.parametrize("threads", [0, -1, 1025])
def test_a_bad_number_of_threads(satom, threads):
    with pytest.raises(ValueError, match=r"`threads` is .*from 1 to 1024"):
        satom.set_num_threads(threads)


def test_ctrl_c_stops_every_long_call(run):
    """Calls that ran to their ends would outlast the watchdog."""
    run("""
        import satom
        faulthandler.dump_traceback_later(20, exit=True)
        many, out = zeros(), np.zeros(1, np.int32)
        table, sketch = satom.Set("int32"), satom.HyperLogLog()
        for call in (
            lambda: satom.histogram(many, 4),
            lambda: satom.histogram(many, 4, (0, 4)),
            lambda: satom.scatter(out, many, many),
            lambda: sketch.add(many),
            lambda: table.erase(many),
            lambda: table.insert(many),
        ):
            soon(signal.default_int_handler)
            try:
                call()
            except KeyboardInterrupt:
                continue
            sys.exit("it was not interrupted")
        table.insert([5])
        assert sorted(table.items()) == [0, 5]
    """)


@pytest.mark.parametrize(
    ("given", "call"),
    [
        ("spread('u1')", "satom.histogram(given, 4, (0, 4))"),
        ("spread('>i2')", "satom.histogram(given, 4, (0, 4))"),
        ("spread('u1')", "satom.scatter(given, [0], 1)"),
        ("np.zeros(2**22, 'U2')", "satom.HyperLogLog().add(given)"),
        ("np.zeros(2**22, object)", "satom.histogram(given, 4, (0, 4))"),
        ("[1.5] * 2**23", "satom.histogram(given, 4, (0, 4))"),
        ("[[1.5] * 2**22] * 2", "satom.histogram(given, 4, (0, 4))"),
        ("np.ma.masked_equal(spread('u1'), 0)", "satom.histogram(given, 4, (0, 4))"),
        ("np.zeros(2**24, 'M8[s]')", "satom.HyperLogLog().add(given)"),
        ("[1, None] * 2**20", "satom.HyperLogLog().add(given)"),
        ("range(2**22)", "satom.histogram(given, 4, (0, 4))"),
    ],
)
@pytest.mark.slow
def test_a_conversion_answers_signals_as_it_goes(run, given, call):
    """The longest stretch without a handler is a small part of the call, on any machine."""
    run(f"""
        import satom
        def spread(dtype):
            return np.ones((2**13, 2**12), dtype).T
        given, times = {given}, []
        signal.signal(signal.SIGALRM, lambda *_: times.append(time.thread_time()))
        signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
        times.append(time.thread_time())
        {call}
        times.append(time.thread_time())
        signal.setitimer(signal.ITIMER_REAL, 0)
        assert np.diff(times).max() < 0.3 * np.ptp(times), (np.diff(times).max(), np.ptp(times))
    """)


def test_ctrl_c_stops_a_wait_for_another_thread(run):
    run("""
        import satom
        table = satom.Set("int32")
        other = threading.Thread(target=table.erase, args=[zeros()], daemon=True)
        other.start()
        soon(signal.default_int_handler)
        try:
            while True:
                len(table)
        except KeyboardInterrupt:
            assert other.is_alive()
    """)


def test_a_handler_may_return_fork_and_call_but_not_use_the_busy_map(run):
    printed = run("""
        import satom
        table = satom.Set("int32")
        def stop(*_):
            len(table)
        def go_on(*_):
            count(), in_child(count)
            print("handled")
            soon(stop)
        soon(go_on)
        try:
            table.insert(zeros())
        except RuntimeError as error:
            print("signal handler" in str(error), len(table))
    """)
    assert printed == ["handled", "True", "1"]
