#include <satom/runtime.h>

#include <assert.h>
#include <stdio.h>

int main(void) {
    /* sample: satom_device_open */
    assert(satom_stream_device(stream) == device && satom_stream_wait(stream) == SATOM_OK);
}
