/* Checks that the bulk calls share. `name` is the argument's, for the message. */
#ifndef SATOM_PRIMITIVES_ARGUMENTS_H
#define SATOM_PRIMITIVES_ARGUMENTS_H

#include "elements.h"
#include "runtime/device.h"

#define MAX_ELEMENTS (UINT64_C(1) << 44)

/* Such as "f32"; null if the value is no type. */
const char *satom_type_word(satom_type type);

/* Accepts the integers of up to 64 bits and the scalar floats. */
satom_status satom_check_number_type(const char *name, satom_type type);

/* Accepts the integers of 32 and 64 bits. */
satom_status satom_check_index_type(const char *name, satom_type type);

/* Accepts an empty array, and an aligned one that the stream's device can reach. */
satom_status satom_check_array(const satom_stream *stream, const char *name, const void *array,
                               uint64_t count, int element_bytes);

/* Accepts an object that was made on the stream's device. */
satom_status satom_check_home(const satom_stream *stream, const char *name,
                              const satom_device *home);

#endif
