#include "caller.h"

#include <string.h>

satom_lower_status open_output(text *out, char *buffer, size_t capacity, size_t *length,
                               satom_lower_error *error) {
    *out = (text){buffer, capacity, 0};
    clear_message(error);
    if (length)
        *length = 0;
    if (!buffer && capacity)
        return invalid(error, "the buffer is null but its capacity is not 0");
    if (capacity)
        buffer[0] = '\0';
    return SATOM_LOWER_OK;
}

satom_lower_status close_output(text *out, size_t *length, satom_lower_error *error) {
    if (length)
        *length = out->length;
    if (out->length < out->capacity) {
        out->buffer[out->length] = '\0';
        return SATOM_LOWER_OK;
    }
    if (out->capacity)
        out->buffer[0] = '\0';
    text message = open_message(error);
    put(&message, "the text needs a buffer of ~d bytes, and this one has ~d", (int)out->length + 1,
        (int)out->capacity);
    return SATOM_LOWER_SHORT_BUFFER;
}

text open_message(satom_lower_error *error) {
    if (!error)
        return (text){NULL, 0, 0};
    memset(error->message, 0, sizeof error->message);
    return (text){error->message, sizeof error->message - 1, 0};
}

void clear_message(satom_lower_error *error) {
    if (error)
        error->message[0] = '\0';
}

satom_lower_status invalid(satom_lower_error *error, const char *template, ...) {
    text message = open_message(error);
    va_list arguments;
    va_start(arguments, template);
    put_list(&message, template, arguments);
    va_end(arguments);
    return SATOM_LOWER_INVALID;
}

satom_lower_status check_struct(const void *given, const char *name, satom_lower_error *error) {
    if (!given)
        return invalid(error, "the pointer to the ~s is null", name);
    if (!has_struct_size(given))
        return invalid(error, "the size of the ~s is wrong: set it to sizeof(satom_lower_~s)", name,
                       name);
    return SATOM_LOWER_OK;
}

satom_lower_status read_struct(void *own, size_t own_size, const void *given, const char *name,
                               satom_lower_error *error) {
    if (check_struct(given, name, error))
        return SATOM_LOWER_INVALID;
    if (!read_sized(own, own_size, given))
        return invalid(error,
                       "the satom_lower_~s sets members that this version of libsatom-lower lacks",
                       name);
    return SATOM_LOWER_OK;
}
