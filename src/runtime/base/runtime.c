#include "runtime/base/runtime.h"

#include "format/writer.h"
#include "runtime/arch/sys.h"
#include "runtime/base/text.h"
#include "runtime/base/thread.h"

#include <unistd.h>

extern const char image_start[] __asm__("__ehdr_start") __attribute__((visibility("hidden")));
extern const char text_end[] __asm__("__etext") __attribute__((visibility("hidden")));
extern const char program_code_start[] __asm__("__start_program_code") __attribute__((visibility("hidden")));
extern const char program_code_end[] __asm__("__stop_program_code") __attribute__((visibility("hidden")));

_Static_assert(offsetof(struct runtime, trace) == 0, "api_entry.S and blocks_entry.S are out of date");

struct runtime runtime;

bool runtime_may_optimise(void)
{
    return !runtime_has(OPTION_NO_PATCH) && !thread_self()->process->shares_parents_memory;
}

void runtime_refresh(void)
{
    if (runtime.paused && runtime.trace != NULL) {
        runtime.trace->config.options |= OPTION_PAUSED;
    }
    runtime.filtered = !runtime_is_recording() || runtime.trace->config.ring_size != 0 ||
                       runtime_has(OPTION_CHANGES | OPTION_NO_VALUES | OPTION_COUNT | OPTION_IGNORE);
}

void report(enum diagnostic_code code, const char *format, ...)
{
    if (runtime.trace == NULL) {
        return;
    }
    char text[sizeof runtime.trace->diagnostics[0].text];
    va_list arguments;
    va_start(arguments, format);
    text_vformat(text, sizeof text, format, arguments);
    va_end(arguments);
    trace_report(runtime.trace, code, thread_self()->process->pid, text);
}

void complain(const char *format, ...)
{
    char text[512];
    size_t length = text_format(text, sizeof text, "ichnaea: ");
    va_list arguments;
    va_start(arguments, format);
    length += text_vformat(text + length, sizeof text - length, format, arguments);
    va_end(arguments);
    text[length++] = '\n';
    SYS(write, STDERR_FILENO, text, length);
}

uintptr_t runtime_text_start(void)
{
    return (uintptr_t)image_start;
}

uintptr_t runtime_text_end(void)
{
    return (uintptr_t)text_end;
}

bool runtime_owns(uintptr_t address)
{
    return address >= runtime_text_start() && address < runtime_text_end();
}

bool runtime_may_run(uintptr_t address)
{
    return runtime_owns(address) && (address < (uintptr_t)program_code_start || address >= (uintptr_t)program_code_end);
}
