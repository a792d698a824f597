/* Puts chunks of strings together on the host, from any layout and device. */
#include "module.h"
#include "operands.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>

#include <algorithm>
#include <string>

namespace {

using Flags = std::optional<nb::ndarray<const bool, nb::ndim<1>, nb::device::cpu>>;

class Concatenation {
  public:
    /* What lies under a null may be anything, and is not read. */
    void add(const Operand &strings, const Flags &valid) {
        if (strings.column.type == SATOM_STRING_VIEWS)
            add_views(strings, valid);
        else if (strings.column.type == SATOM_STRINGS)
            add_ranges<int32_t>(strings);
        else
            add_ranges<int64_t>(strings);
    }

    nb::tuple result() const {
        return nb::make_tuple(nb::bytes(offsets.data(), offsets.size() * sizeof offsets[0]),
                              nb::bytes(bytes.data(), bytes.size()));
    }

  private:
    struct View {
        int32_t length;
        char prefix[4];
        int32_t buffer, offset;
    };

    template <typename Element>
    static std::vector<Element> fetched(const Operand &of, const void *from, uint64_t count) {
        std::vector<Element> copy(count);
        run(Stream{of.device}, copy_and_wait, copy.data(), from, count * sizeof(Element));
        return copy;
    }

    [[noreturn]] static void refuse(const Operand &of) {
        fail(PyExc_ValueError, "its strings' offsets or views are out of range", of.name.c_str());
    }

    void append(const Operand &of, const void *buffer, int64_t begin, int64_t length) {
        if (begin < 0 || length < 0 || (length && !buffer))
            refuse(of);
        if (!length)
            return;
        const char *from = static_cast<const char *>(buffer) + begin;
        if (of.device == CPU)
            bytes.append(from, length);
        else
            bytes.append(fetched<char>(of, from, length).data(), length);
    }

    template <typename Offset>
    void add_ranges(const Operand &of) {
        if (!of.size)
            return;
        const auto own = fetched<Offset>(of, of.column.offsets, of.size + 1);
        if (own[0] < 0 || !std::is_sorted(own.begin(), own.end()))
            refuse(of);
        for (uint64_t row = 0; row < of.size; ++row)
            offsets.push_back(bytes.size() + (own[row + 1] - own[0]));
        append(of, of.column.data, own[0], own.back() - own[0]);
    }

    void add_views(const Operand &of, const Flags &valid) {
        constexpr uint64_t ROWS_PER_POLL = 1024;
        const auto views = fetched<View>(of, of.column.data, of.size);
        for (uint64_t row = 0; row < of.size; offsets.push_back(bytes.size()), ++row) {
            const View &view = views[row];
            if (row % ROWS_PER_POLL == 0)
                answer_signals();
            if (valid && !(*valid)(row))
                continue;
            if (static_cast<uint32_t>(view.length) <= sizeof view - sizeof view.length)
                bytes.append(reinterpret_cast<const char *>(&view) + sizeof view.length,
                             view.length);
            else if (static_cast<uint32_t>(view.buffer) < of.column.buffer_count)
                append(of, of.column.buffers[view.buffer], view.offset, view.length);
            else
                refuse(of);
        }
    }

    std::vector<uint64_t> offsets{0};
    std::string bytes;
};

/* Arrow's 64-bit offsets and bytes, for pairs of an Operand and its validity. */
nb::tuple concatenate_strings(const nb::list &parts) {
    Concatenation whole;
    for (const nb::handle part : parts)
        whole.add(nb::cast<const Operand &>(part[0]), nb::cast<Flags>(part[1]));
    return whole.result();
}

} // namespace

void bind_strings(nb::module_ &module) {
    module.def("concatenate_strings", concatenate_strings);
}
