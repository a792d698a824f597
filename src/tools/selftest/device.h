/* Runs every test on one device, in the calling process. */
#ifndef SELFTEST_DEVICE_H
#define SELFTEST_DEVICE_H

#include "report.h"

/* Any one step that takes longer ends the process by SIGALRM. The slowest is the driver's compiling
 * the kernels. */
enum { PATIENCE_SECONDS = 45 };

/* Tests the device that the report names. A test stands there as failed while it runs. The status
 * says why the tests stopped early. */
satom_status test_device(struct device_report *report);

#endif
