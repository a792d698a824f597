#include "threads.h"
#include "module.h"

#include <chrono>
#include <thread>

namespace {

struct Process {
    int threads = 0; /* for each call on the CPU; 0 for libsatom's default */
    unsigned long main_thread = 0;
    unsigned generation = 0; /* one more in each forked child */
    int changes = 0;         /* calls that are within a Change */
    int waiting_forks = 0;
};
Process process;

/* This thread's share of `changes` and `waiting_forks`. */
thread_local int own_changes = 0, own_forks = 0;

/* A satom_interrupt_check. It leaves a handler's exception set. */
int run_signal_handlers(void * /*context*/) {
    const PyGILState_STATE state = PyGILState_Ensure();
    const int failed = PyErr_CheckSignals();
    PyGILState_Release(state);
    return failed;
}

void answer_signals() {
    if (PyErr_CheckSignals() != 0)
        throw nb::python_error();
}

void nap() {
    without_gil([] { return std::this_thread::sleep_for(std::chrono::milliseconds(1)), SATOM_OK; });
}

void before_fork() {
    ++process.waiting_forks, ++own_forks;
    /* From within a change, it could wait for a thread that is waiting for it. */
    while (process.changes > 0 && own_changes == 0)
        nap();
}

void after_fork_in_parent() {
    --process.waiting_forks, --own_forks;
}

void after_fork_in_child() {
    process.waiting_forks = own_forks = 0;
    process.changes = own_changes;
    process.main_thread = PyThread_get_thread_ident();
    ++process.generation;
}

int num_threads() {
    satom_device *cpu = nullptr;
    satom_device_info info{.size = sizeof info};
    check(satom_device_open("cpu", &cpu));
    check(satom_device_describe(cpu, &info));
    return process.threads ? process.threads : info.processors;
}

} // namespace

int chosen_threads() {
    return process.threads;
}

/* Only the main thread runs handlers, so the others need not stop for the GIL. */
satom_interrupt_check *interrupt_check() {
    return PyThread_get_thread_ident() == process.main_thread ? run_signal_handlers : nullptr;
}

void ObjectMutex::lock() {
    const uint64_t thread = PyThreadState_GetID(PyThreadState_Get());
    if (owner == thread)
        fail(PyExc_RuntimeError, "a signal handler or finalizer cannot use a map, set or sketch "
                                 "during a call on it that it has interrupted");
    while (!try_for_a_while())
        answer_signals();
    owner = thread;
}

void ObjectMutex::unlock() {
    owner = 0;
    if (generation == process.generation)
        mutex.unlock();
}

bool ObjectMutex::try_for_a_while() {
    if (generation != process.generation) {
        new (&mutex) std::timed_mutex;
        generation = process.generation;
    }
    bool is_taken = mutex.try_lock();
    /* The owner may need the GIL to finish. */
    if (!is_taken)
        without_gil([&] {
            is_taken = mutex.try_lock_for(std::chrono::milliseconds(100));
            return SATOM_OK;
        });
    return is_taken;
}

Change::Change() {
    while (process.waiting_forks > 0 && own_forks == 0 && own_changes == 0) {
        nap();
        answer_signals();
    }
    ++process.changes, ++own_changes;
}

Change::~Change() {
    --process.changes, --own_changes;
}

void bind_threads(nb::module_ &module) {
    using namespace nb::literals;
    process.main_thread = nb::cast<unsigned long>(
        nb::module_::import_("threading").attr("main_thread")().attr("ident"));
    nb::module_::import_("os").attr("register_at_fork")(
        "before"_a = nb::cpp_function(before_fork),
        "after_in_parent"_a = nb::cpp_function(after_fork_in_parent),
        "after_in_child"_a = nb::cpp_function(after_fork_in_child));
    module.def("set_num_threads", [](int threads) { process.threads = threads; });
    module.def("get_num_threads", num_threads);
}
