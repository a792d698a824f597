/* Checks that the bulk calls share. `name` is the argument's, for the message. */
#ifndef SATOM_PRIMITIVES_ARGUMENTS_H
#define SATOM_PRIMITIVES_ARGUMENTS_H

#include "elements.h"
#include "runtime/device.h"

/* Such as "f32"; null if the value is no type. */
const char *satom_type_word(satom_type type);

/* Accepts the integers of up to 64 bits and the scalar floats. */
satom_status satom_check_number_type(const char *name, satom_type type);

/* Accepts the integers of 32 and 64 bits. */
satom_status satom_check_index_type(const char *name, satom_type type);

#endif
