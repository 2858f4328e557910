/* Records a process that is already running, and what it starts from then on. */
#ifndef ICHNAEA_RECORD_ATTACH_ATTACH_H
#define ICHNAEA_RECORD_ATTACH_ATTACH_H

#include "record/launch/launch.h"

/* False if the recording never began, in which case the process runs as it did. Takes over our signals. */
bool attach_and_record(const struct record_options *options, struct launch_result *result, GError **error);

#endif
