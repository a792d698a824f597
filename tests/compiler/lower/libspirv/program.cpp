// A SYCL program whose kernels test_dpcpp.py launches through the driver. dpcpp.py writes calls.h.
#include <sycl/sycl.hpp>

using sycl::memory_order;
using sycl::memory_scope;
using sycl::access::address_space;
using item = sycl::nd_item<1>;

template <address_space Space, class T>
auto ref(T *cell) {
    return sycl::atomic_ref<T, memory_order::relaxed, memory_scope::device, Space>(*cell);
}

// The calls come in parts, each with a kernel of its own, as ptxas is slow on a large one.
template <int Part>
void run_call(unsigned call, char *slots);
#ifdef __SYCL_DEVICE_ONLY__
#include "calls.h"
#else
template <int Part>
void run_call(unsigned, char *) {}
#endif

constexpr int group_size = 64;

// One thread's. It begins with the slots of the model checker.
struct job {
    void *pointer;
    unsigned call, leader; // the leader is the thread whose cell this one works on
    char operands[48];
    unsigned long cell, in_local_memory;
};

template <class T>
T *local_array(item thread) {
    return *sycl::ext::oneapi::group_local_memory_for_overwrite<T[group_size]>(thread.get_group());
}

template <int Part>
void run_job(item thread, job *jobs) {
    job &own = jobs[thread.get_global_id(0)];
    unsigned long *cells = local_array<unsigned long>(thread);
    cells[thread.get_local_id(0)] = own.cell;
    own.pointer = own.in_local_memory ? &cells[own.leader % group_size] : &jobs[own.leader].cell;
    sycl::group_barrier(thread.get_group());
    run_call<Part>(own.call, reinterpret_cast<char *>(&own));
    sycl::group_barrier(thread.get_group());
    if (own.in_local_memory)
        own.cell = cells[thread.get_local_id(0)];
}

template <int Part>
class calls;

template <int... Part>
void run_parts(sycl::queue &queue, sycl::nd_range<1> range, job *jobs,
               std::integer_sequence<int, Part...>) {
    (queue.parallel_for<calls<Part>>(range, [=](item thread) { run_job<Part>(thread, jobs); }),
     ...);
}

// In each round, every thread takes the number of its mirror image in the group, and adds 1.
template <class Group>
void mirror(Group group, memory_scope scope, unsigned *numbers) {
    const size_t own = group.get_local_linear_id();
    for (int round = 0; round < 101; round++) {
        const unsigned taken = numbers[group.get_local_linear_range() - 1 - own];
        sycl::group_barrier(group, scope);
        numbers[own] = taken + 1;
        sycl::group_barrier(group, scope);
    }
}

int main() {
    sycl::queue queue;
    const sycl::nd_range<1> range(group_size, group_size);
    job *jobs = sycl::malloc_device<job>(group_size, queue);
    unsigned *numbers = sycl::malloc_device<unsigned>(group_size, queue);
    int *asked = sycl::malloc_device<int>(3, queue);

    run_parts(queue, range, jobs, std::make_integer_sequence<int, PARTS>());
    queue.parallel_for<class mirror_sub_group>(range, [=](item thread) {
        const sycl::sub_group group = thread.get_sub_group();
        mirror(group, memory_scope::sub_group,
               numbers + thread.get_global_id(0) - group.get_local_linear_id());
    });
    queue.parallel_for<class mirror_work_group>(range, [=](item thread) {
        mirror(thread.get_group(), memory_scope::device,
               numbers + thread.get_global_id(0) - thread.get_local_id(0));
    });
    queue.parallel_for<class mirror_root_group>(range, [=](item thread) {
        mirror(thread.ext_oneapi_get_root_group(), memory_scope::device, numbers);
    });
    queue.parallel_for<class as_asked>(range, [=](item) {
        // It is asked for the load's order, the add's order and the scope.
        const auto scope = static_cast<memory_scope>(asked[2]);
        const auto cell = ref<address_space::generic_space>(numbers);
        cell.load(static_cast<memory_order>(asked[0]), scope);
        cell.fetch_add(1, static_cast<memory_order>(asked[1]), scope);
    });
}
