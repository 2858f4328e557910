/* Starting to record in this space, and in each of its modules. */
#ifndef ICHNAEA_RUNTIME_PROCESS_RECORDING_H
#define ICHNAEA_RUNTIME_PROCESS_RECORDING_H

#include "format/header.h"
#include "runtime/base/module.h"
#include "runtime/signal/actions.h"

/* Takes the trace's options, picks the guard and announces the process. */
void recording_start(struct thread *thread, struct trace_header *trace);

/* For a bare preload: the first annotated module is to start a trace at that path. */
void recording_defer(const char *path);

/* Announces each module that the trace does not know of, and carries out its plan. The guard is open. */
void recording_add_modules(struct thread *thread);

/* The module's part in the recording is over. Needs the runtime lock and an open guard. */
void recording_withdraw_module(struct module *module);

#endif
