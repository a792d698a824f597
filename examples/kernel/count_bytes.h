/* A histogram of bytes, for either device. Each block counts in shared memory, and then adds its
 * counts to the total. */
static const char count_bytes_source[] =
    "#include <satom/atomic.h>\n"
    "#include <stdint.h>\n"
    "\n"
    "SATOM_KERNEL void count_bytes(SATOM_GLOBAL_PTR(const uint8_t) bytes, uint64_t length,\n"
    "                              SATOM_GLOBAL_PTR(uint64_t) counts) {\n"
    "    SATOM_SHARED_ARRAY(uint32_t, bins[256]);\n"
    "    for (unsigned i = satom_thread_index(0); i < 256; i += satom_block_size(0))\n"
    "        bins[i] = 0;\n"
    "    satom_barrier();\n"
    "    for (uint64_t i = satom_global_index(0); i < length; i += satom_global_size(0))\n"
    "        satom_store_add(&bins[bytes[i]], 1, SATOM_RELAXED, SATOM_BLOCK);\n"
    "    satom_barrier();\n"
    "    for (unsigned i = satom_thread_index(0); i < 256; i += satom_block_size(0))\n"
    "        satom_store_add(&counts[i], bins[i], SATOM_RELAXED, SATOM_DEVICE);\n"
    "}\n";
