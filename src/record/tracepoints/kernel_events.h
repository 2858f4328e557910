/*
 * Collects tracepoints for the traced processes alone, through perf_event_open. Children inherit the events, and all
 * of one processor's go to one buffer. Nothing system-wide is switched on, so nothing is left behind.
 */
#ifndef ICHNAEA_RECORD_TRACEPOINTS_KERNEL_EVENTS_H
#define ICHNAEA_RECORD_TRACEPOINTS_KERNEL_EVENTS_H

#include "base/error.h"
#include "format/header.h"

#include <sys/types.h>

struct kernel_events;

/* Fails, with the remedy, if tracefs or the privilege is lacking, or if a pattern matches nothing. */
struct kernel_events *kernel_events_create(const char *const *patterns, GError **error);

/* Call it before kernel_events_start. It raises our limit on open files, which the target must not inherit, so fork the
 * target first. */
bool kernel_events_follow(struct kernel_events *events, pid_t thread, bool from_exec, GError **error);

/* Creates the thread that copies events into the trace. It waits until kernel_events_start. */
bool kernel_events_prepare(struct kernel_events *events, GError **error);
void kernel_events_start(struct kernel_events *events, struct trace_header *trace);

/* Copies the remaining events, and notes in the trace how many the kernel dropped. */
void kernel_events_destroy(struct kernel_events *events);

#endif
