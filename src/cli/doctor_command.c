#include "base/json.h"
#include "cli/command.h"
#include "cli/reading.h"
#include "record/host/machine.h"
#include "record/host/runtime_library.h"
#include "record/inject/injection.h"
#include "record/tracepoints/kernel_events.h"

#include <unistd.h>

#define TITLE_COLUMN 26

struct facility {
    const char *name;
    const char *title;
    const char *purpose;
    bool required;
    bool (*works)(GError **error);
};

static bool has_runtime(GError **error)
{
    struct runtime_library library;
    const bool found = runtime_library_init(&library, error);
    runtime_library_deinit(&library, false);
    return found;
}

static bool can_inject(GError **error)
{
    g_autofree char *library = runtime_library_find(error);
    struct injector injector;
    if (library == NULL || !injector_init(&injector, library, error)) {
        return false;
    }
    injector_deinit(&injector);
    return machine_can_trace_children(error);
}

static bool has_tracepoints(GError **error)
{
    struct kernel_events *events = kernel_events_create((const char *[]){"sched:sched_process_exec", NULL}, error);
    const bool opened = events != NULL && kernel_events_follow(events, getpid(), true, error);
    g_clear_pointer(&events, kernel_events_destroy);
    return opened;
}

static const struct facility facilities[] = {
    {"runtime", "libichnaea.so", "all recording", true, has_runtime},
    {"dispatch", "syscall user dispatch", "all recording", true, machine_has_dispatch},
    {"fsgsbase", "FSGSBASE instructions", "all recording", true, machine_has_fsgsbase},
    {"pkeys", "protection keys (pkeys)", "the pkey backend", false, machine_has_pkeys},
    {"membarrier", "membarrier", "patching hot code, and stopping threads", false, machine_can_patch},
    {"reserve", "reserving disk space", "surviving a full disk", false, machine_can_reserve},
    {"injection", "ptrace of a child", "static, musl and Go programs", false, can_inject},
    {"ptrace", "ptrace", "record -p", false, machine_can_attach},
    {"tracepoints", "kernel tracepoints", "record --kernel", false, has_tracepoints},
};

static void append_json(GString *out, const struct facility *facility, const GError *failure)
{
    json_open(out, '{');
    json_string(json_key(out, "name"), facility->name);
    json_bool(json_key(out, "ok"), failure == NULL);
    json_bool(json_key(out, "required"), facility->required);
    json_string(json_key(out, "needed_for"), facility->purpose);
    json_optional_string(out, "problem", failure != NULL ? failure->message : NULL);
    json_close(out, '}');
}

static void append_text(const struct output *output, const struct facility *facility, const GError *failure)
{
    const enum colour missing = facility->required ? COLOUR_RED : COLOUR_YELLOW;
    colour_text(output->text, output->colour, failure == NULL ? COLOUR_GREEN : missing,
                failure == NULL ? "ok     " : "missing");
    g_string_append_printf(output->text, "  %-*s for %s\n", TITLE_COLUMN, facility->title, facility->purpose);
    if (failure != NULL) {
        text_add(output->text, "           ");
        text_safe(output->text, failure->message);
        text_add(output->text, "\n");
    }
}

static int run(int argc, char **argv)
{
    const struct reading_syntax syntax = {
        .summary = "Try each feature of the kernel and the processor that recording uses, and say what to do about any "
                   "that is missing.",
        .statuses =
            "  0\tThis machine can record.\n  1\tThis machine cannot record at all.\n  2\tThere was an error.\n",
        .examples = "  ichnaea doctor\n  ichnaea doctor --json",
        .options = READING_JSON | READING_COLOUR,
    };
    struct reading reading;
    if (!reading_parse(&reading, &syntax, argc, argv)) {
        return reading_finish(&reading, EXIT_ERROR);
    }
    const struct output *output = reading_start_output(&reading);
    GString *out = output->text;
    bool can_record = true;
    text_add(out, reading.json ? "{\"facilities\":[" : "");
    for (const struct facility *facility = facilities; facility != facilities + G_N_ELEMENTS(facilities); facility++) {
        g_autoptr(GError) failure = NULL;
        can_record = (facility->works(&failure) || !facility->required) && can_record;
        if (reading.json) {
            append_json(out, facility, failure);
        } else {
            append_text(output, facility, failure);
        }
    }
    const char *backend = machine_has_pkeys(NULL) ? "pkey" : "mprotect";
    if (reading.json) {
        json_close(out, ']');
        json_bool(json_key(out, "can_record"), can_record);
        json_string(json_key(out, "backend"), backend);
        text_add(out, "}\n");
    } else if (can_record) {
        g_string_append_printf(out, "\nThis machine can record, with the %s backend.\n", backend);
    } else {
        text_add(out, "\nThis machine cannot record.\n");
    }
    return reading_finish(&reading, can_record ? EXIT_FINE : EXIT_FINDING);
}

static const struct command doctor_command = {"doctor", "Say what this machine supports.", 130, run};
REGISTER_COMMAND(doctor_command);
