#include "runtime/modules/notes.h"

#include "runtime/arch/sys.h"
#include "runtime/base/text.h"
#include "runtime/guard/program_memory.h"

#define HOOK_NOTE_OWNER "Ichnaea"
#define HOOK_NOTE_TYPE 1U
#define POINTER_NOTE_TYPE 2U
#define GO_BUILD_ID_TYPE 4U

/* The address of the first such note's contents, whose size it stores; or 0. */
static uintptr_t find_note(const struct module *module, const char *owner, uint32_t type, uint32_t *size)
{
    for (unsigned i = 0; i < module->segment_count; i++) {
        const Elf64_Phdr *segment = &module->segments[i];
        const uintptr_t padding = segment->p_align == 8 ? 7 : 3;
        uintptr_t at = module->bias + segment->p_vaddr;
        const uintptr_t end = segment->p_type == PT_NOTE ? at + segment->p_memsz : at;
        Elf64_Nhdr note;
        while (at + sizeof note <= end && program_read(&note, at, sizeof note) == sizeof note) {
            char name[sizeof HOOK_NOTE_OWNER + 1] = "";
            program_read(name, at + sizeof note, min_u64(note.n_namesz, sizeof name - 1));
            const uintptr_t contents = (at + sizeof note + note.n_namesz + padding) & ~padding;
            if (note.n_type == type && text_equal(name, owner)) {
                *size = note.n_descsz;
                return contents;
            }
            at = (contents + note.n_descsz + padding) & ~padding;
        }
    }
    return 0;
}

uint32_t notes_build_id(const struct module *module, uint8_t out[static MODULE_BUILD_ID_MAX])
{
    uint32_t size = 0;
    const uintptr_t id = find_note(module, "GNU", NT_GNU_BUILD_ID, &size);
    return (uint32_t)program_read(out, id, min_u64(size, MODULE_BUILD_ID_MAX));
}

bool notes_are_annotated(const struct module *module)
{
    uint32_t size;
    return find_note(module, HOOK_NOTE_OWNER, HOOK_NOTE_TYPE, &size) != 0;
}

bool notes_are_of_go(const struct module *module)
{
    uint32_t size;
    return find_note(module, "Go", GO_BUILD_ID_TYPE, &size) != 0;
}

bool notes_mark_pointers(const struct module *module)
{
    uint32_t size;
    return find_note(module, HOOK_NOTE_OWNER, POINTER_NOTE_TYPE, &size) != 0;
}

void notes_set_hook(const struct module *module, const void *hook)
{
    uint32_t size;
    int32_t distance;
    const uintptr_t note = find_note(module, HOOK_NOTE_OWNER, HOOK_NOTE_TYPE, &size);
    if (note != 0 && program_read(&distance, note, sizeof distance) == sizeof distance) {
        program_write(note + (uintptr_t)(intptr_t)distance, &hook, sizeof hook);
    }
}
