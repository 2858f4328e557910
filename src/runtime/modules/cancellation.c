#include "runtime/modules/cancellation.h"

#include "kernel/processor.h"
#include "runtime/guard/program_memory.h"
#include "runtime/modules/eh_frame.h"
#include "runtime/modules/symbols.h"

#include <string.h>

#define OPCODE_CALL 0xe8U
#define OPCODE_TAIL_CALL 0xe9U
#define CALL_SIZE 5U
/* Several times the size of the largest helper. */
#define MAX_HELPER_SIZE 512U

struct function {
    uintptr_t start;
    uintptr_t end;
    uintptr_t first_callee; /* or 0 */
    bool has_syscall;
};

static bool starts_function(const struct module *module, uintptr_t address, struct frame_entry *entry)
{
    return eh_frame_find(&module->frame_index, address, entry) && entry->start == address;
}

/* This needs no decoder, since bytes that only look like a call do not lead to the start of a function. */
static bool examine(const struct module *module, uintptr_t start, struct function *function)
{
    struct frame_entry entry;
    uint8_t code[MAX_HELPER_SIZE];
    const size_t size = starts_function(module, start, &entry) ? entry.end - start : 0;
    if (size == 0 || size > sizeof code || program_read(code, start, size) != size) {
        return false;
    }
    *function = (struct function){.start = start, .end = start + size};
    const size_t first = size > ENDBR64_SIZE && memcmp(code, ENDBR64, ENDBR64_SIZE) == 0 ? ENDBR64_SIZE : 0;
    for (size_t i = first; i + 1 < size; i++) {
        function->has_syscall |= code[i] == 0x0f && code[i + 1] == 0x05;
        if (function->first_callee == 0 && (code[i] == OPCODE_CALL || (i == first && code[i] == OPCODE_TAIL_CALL)) &&
            i + CALL_SIZE <= size) {
            int32_t displacement;
            memcpy(&displacement, &code[i + 1], sizeof displacement);
            const uintptr_t target = start + i + CALL_SIZE + (uintptr_t)(intptr_t)displacement;
            function->first_callee = starts_function(module, target, &entry) ? target : 0;
        }
    }
    return true;
}

/* A static program may have no `read`, but it has the helpers' names. */
static uintptr_t find_first_helper(const struct module *module)
{
    const uintptr_t named = symbol_in(module, module->libc == LIBC_MUSL ? "__syscall_cp" : "__syscall_cancel");
    struct function read;
    return named == 0 && examine(module, symbol_in(module, "read"), &read) && !read.has_syscall ? read.first_callee
                                                                                                : named;
}

void cancel_helpers_find(struct module *module)
{
    struct cancel_helpers *helpers = &module->cancel_helpers;
    struct function function = {.first_callee = find_first_helper(module)};
    /* Each helper calls the next, unless the compiler has inlined that. */
    for (unsigned i = 0; i < MAX_CANCEL_HELPERS && examine(module, function.first_callee, &function); i++) {
        helpers->code[i].start = function.start;
        helpers->code[i].end = function.end;
        helpers->count = function.has_syscall ? i + 1 : helpers->count;
    }
}

bool cancel_helpers_contain(const struct cancel_helpers *helpers, uintptr_t address)
{
    for (unsigned i = 0; i < helpers->count; i++) {
        if (address >= helpers->code[i].start && address < helpers->code[i].end) {
            return true;
        }
    }
    return false;
}
