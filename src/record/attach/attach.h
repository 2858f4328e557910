/* Records processes that are already running, and what they start from then on, in one trace. */
#ifndef ICHNAEA_RECORD_ATTACH_ATTACH_H
#define ICHNAEA_RECORD_ATTACH_ATTACH_H

#include "record/launch/launch.h"

/* False if the recording never began, in which case the processes run as they did. Takes over our signals. */
bool attach_and_record(const struct record_options *options, struct launch_result *result, GError **error);

#endif
