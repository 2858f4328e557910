/* Classes that the program's annotations name. Those of SPECs come with the plan. */
#ifndef ICHNAEA_RUNTIME_OBJECTS_CLASSES_H
#define ICHNAEA_RUNTIME_OBJECTS_CLASSES_H

#include "format/meta.h"

/* Each needs the runtime lock, and gives NULL if the trace has no such record or no room for it. */

const struct class_meta *class_intern(enum class_origin origin, uint32_t module, const char *name, const char *type);

/* The class_meta or point_meta that a plan item names. */
const void *meta_by_id(enum meta_type type, uint32_t id);

void classes_clear(void);

#endif
