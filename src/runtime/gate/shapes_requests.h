/* Calls that are many calls in one, told apart by a request number. Each has a table, in which the first row that
 * matches counts. So the commonest requests come first, and the last row takes all others. */
#ifndef ICHNAEA_RUNTIME_GATE_SHAPES_REQUESTS_H
#define ICHNAEA_RUNTIME_GATE_SHAPES_REQUESTS_H

#include "runtime/gate/shapes_forms.h"

enum { MAX_REQUEST_SHAPES = 4 };

struct request {
    uint32_t first;
    uint32_t last;
    struct shape shapes[MAX_REQUEST_SHAPES];
};

#define REQUESTS(first, last, ...)                                                                                     \
    {                                                                                                                  \
        (uint32_t)(first), (uint32_t)(last),                                                                           \
        {                                                                                                              \
            __VA_ARGS__                                                                                                \
        }                                                                                                              \
    }
#define REQUEST(number, ...) REQUESTS(number, number, __VA_ARGS__)
#define OTHER_REQUESTS(...) REQUESTS(0, UINT32_MAX, __VA_ARGS__)

/* A socket option's request number. */
#define SOCKET_OPTION(level, option) ((uint32_t)(level) << 16 | (uint32_t)(option))

extern const struct request ioctl_requests[], encryption_policy_requests[];
extern const struct request setsockopt_requests[], getsockopt_requests[];

#endif
