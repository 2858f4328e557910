#include "runtime/code/patch.h"

#include "runtime/arch/emit.h"
#include "runtime/arch/sys.h"
#include "runtime/base/module.h"
#include "runtime/code/text.h"
#include "runtime/guard/program_memory.h"
#include "runtime/modules/eh_frame.h"

#include <string.h>

#define MOST_PREFIXES 3U
#define LONGEST_FUNCTION_DECODED 65536U

static struct patch *patches;

static uint32_t instruction_starts(const struct patch *patch)
{
    uint32_t starts = 0;
    for (unsigned i = 0; i < patch->site_count; i++) {
        const uintptr_t offset = site_address(patch->sites[i]) - patch->start;
        starts |= offset < patch->size ? 1U << offset : 0;
    }
    return starts;
}

/* Removes the patches whose jumps keep, and so consist of, bytes that are about to change. */
static void remove_dependents(uintptr_t start, size_t size)
{
    for (uintptr_t address = start - PATCH_MAX_BYTES; address < start; address++) {
        const struct site *site = site_find(address);
        struct patch *patch = site != NULL ? site->patch : NULL;
        if (patch != NULL && patch->start + patch->span > start && patch->start + patch->size < start + size &&
            patch->span > patch->size) {
            patch_remove(patch);
        }
    }
}

void patch_remove(struct patch *patch)
{
    remove_dependents(patch->start, patch->size);
    if (!text_restore(patch->start, patch->original, patch->size, instruction_starts(patch))) {
        /* The code could not be restored. The stub is still correct, so the patch can stay. */
        return;
    }
    for (unsigned i = 0; i < patch->site_count; i++) {
        struct site *site = patch->sites[i];
        site->patch = NULL;
        site->entry = 0;
        site->resume = instruction_end(&site->instruction);
    }
    struct patch **link = &patches;
    while (*link != patch) {
        link = &(*link)->next;
    }
    *link = patch->next;
    patch->site_count = 0;
}

void patches_remove_if(patch_test *test, const void *context)
{
    /* Removing one may remove others, whose links stay good. */
    for (struct patch *patch = patches; patch != NULL; patch = patch->next) {
        if (patch->site_count != 0 && test(patch, context)) {
            patch_remove(patch);
        }
    }
}

uintptr_t patches_find_entry(uintptr_t address)
{
    for (const struct patch *patch = patches; patch != NULL; patch = patch->next) {
        for (unsigned i = 1; i < patch->site_count; i++) {
            if (site_address(patch->sites[i]) == address) {
                return patch->sites[i]->entry;
            }
        }
    }
    return address;
}

static bool lies_in(const struct patch *patch, const void *context)
{
    const uintptr_t *range = context;
    return patch->start < range[1] && patch->start + patch->span > range[0];
}

void patches_remove_in(uintptr_t start, uintptr_t end)
{
    patches_remove_if(lies_in, (const uintptr_t[]){start, end});
}

static bool install(const struct patch *drafted, const uintptr_t *entries)
{
    struct patch *patch = memory_take(sizeof *patch);
    if (patch == NULL) {
        return false;
    }
    *patch = *drafted;
    remove_dependents(patch->start, patch->size);
    for (unsigned i = 0; i < patch->site_count; i++) {
        patch->sites[i]->was_patched = true;
    }
    if (!text_replace(patch->start, patch->bytes, patch->size, instruction_starts(patch))) {
        return false;
    }
    for (unsigned i = 0; i < patch->site_count; i++) {
        struct site *site = patch->sites[i];
        site->patch = patch;
        site->entry = i != 0 ? entries[i] : 0;
        site->resume = entries[i + 1];
    }
    patch->next = patches;
    patches = patch;
    return true;
}

/* The site that follows, if a patch may hide it. */
static struct site *coverable_at(uintptr_t address)
{
    struct site *site = site_find(address);
    if (site != NULL && site->is_target) {
        return NULL;
    }
    if (site != NULL && site->patch != NULL) {
        patch_remove(site->patch);
    }
    site = site_get(address);
    return site != NULL && site->patch == NULL && site->instruction.motion != MOVE_NEVER ? site : NULL;
}

/* Bytes after a jump, a call or a return may be data, or zeros that decode out of step with the next function. */
static bool is_known_code(const struct site *site)
{
    const struct module *module = module_at(site_address(site));
    struct frame_entry function;
    return site->instruction.is_nop ||
           (module != NULL && eh_frame_find(&module->frame_index, site_address(site), &function) &&
            (!function.is_derived || range_holds(module->libc_code, site_address(site))));
}

/* glibc branches over a lock prefix while there is one thread. Such an instruction has two starts, and a patch knows
 * only one. The branch is not patched either, so that the pattern can still be recognised. */
static bool overwrites_optional_lock(const struct patch *patch)
{
    enum { SHORT_BRANCH_ROW = 0x70, PREFIX_LOCK = 0xf0, PATTERN_SIZE = 3 };
    for (uintptr_t at = patch->start - PATTERN_SIZE; at < patch->start + patch->size; at++) {
        uint8_t bytes[PATTERN_SIZE];
        if (program_read(bytes, at, sizeof bytes) == sizeof bytes && (bytes[0] & 0xf0U) == SHORT_BRANCH_ROW &&
            bytes[1] == 1 && bytes[2] == PREFIX_LOCK) {
            return true;
        }
    }
    return false;
}

/* A uprobe's breakpoint goes away unannounced, so no jump may consist of it. Between functions it is only padding. */
static bool covers_breakpoint(const struct patch *patch)
{
    const struct module *module = module_at(patch->start);
    struct frame_entry function;
    for (unsigned offset = patch->size; offset < patch->span; offset++) {
        if (patch->original[offset] == OPCODE_BREAKPOINT &&
            (module == NULL || eh_frame_find(&module->frame_index, patch->start + offset, &function))) {
            return true;
        }
    }
    return false;
}

/* Covers instructions from `head` for the length of the jump, and then on until `wanted` is among them. */
static bool cover(struct patch *patch, struct site *head, const struct site *wanted, unsigned prefixes)
{
    *patch = (struct patch){.start = site_address(head), .span = (uint8_t)(prefixes + JUMP_SIZE), .site_count = 1};
    patch->sites[0] = head;
    uintptr_t end = instruction_end(&head->instruction);
    bool flows = true;
    while (end < patch->start + patch->span || end <= site_address(wanted)) {
        const struct instruction *last = &patch->sites[patch->site_count - 1]->instruction;
        flows = flows && !last->ends_flow && last->form != FORM_CALL;
        struct site *site = patch->site_count < PATCH_MAX_SITES ? coverable_at(end) : NULL;
        if (site == NULL || (!flows && !is_known_code(site))) {
            break;
        }
        patch->sites[patch->site_count++] = site;
        end = instruction_end(&site->instruction);
    }
    patch->size = (uint8_t)min_u64(end - patch->start, patch->span);
    return end > site_address(wanted) && prefixes < head->instruction.length &&
           text_is_patchable(patch->start, patch->span) && !overwrites_optional_lock(patch) &&
           program_read(patch->original, patch->start, patch->span) == patch->span && !covers_breakpoint(patch);
}

static bool commit(const struct draft *draft)
{
    return code_space_commit(draft->stub, draft->code, draft->stub_size, draft->origins, draft->origin_count);
}

static bool patch_from(struct site *head, const struct site *wanted)
{
    LARGE_STATIC static struct draft draft;
    if (head->patch != NULL) {
        patch_remove(head->patch);
    }
    if (head->patch != NULL || head->instruction.motion == MOVE_NEVER) {
        return false;
    }
    for (unsigned prefixes = 0; prefixes <= MOST_PREFIXES; prefixes++) {
        if (cover(&draft.patch, head, wanted, prefixes) && draft_stub(&draft) && draft_jump(&draft, prefixes)) {
            return commit(&draft) && install(&draft.patch, draft.entries);
        }
    }
    return false;
}

/* Instructions can only be told apart forwards, so this decodes from the start of the function. */
static struct site *site_before(const struct site *site)
{
    const uintptr_t address = site_address(site);
    const struct module *module = module_at(address);
    struct frame_entry function;
    if (module == NULL || !eh_frame_find(&module->frame_index, address, &function) ||
        address - function.start > LONGEST_FUNCTION_DECODED) {
        return NULL;
    }
    for (uintptr_t at = function.start; at < address;) {
        struct instruction instruction;
        if (!site_decode(&instruction, at)) {
            return NULL;
        }
        if (instruction_end(&instruction) == address) {
            return instruction.ends_flow || instruction.form == FORM_CALL ? NULL : site_get(at);
        }
        at = instruction_end(&instruction);
    }
    return NULL;
}

bool patch_site(struct site *site)
{
    enum { INSTRUCTIONS_BACK = 3 };
    struct site *old_head = site->patch != NULL ? site->patch->sites[0] : site;
    if (old_head != site && !site->is_target && patch_from(old_head, site)) {
        return true;
    }
    /* Where no jump fits at the site, one may fit at an instruction that leads to it. */
    struct site *head = site;
    for (unsigned back = 0; head != NULL && text_is_patchable(site_address(head), 1); back++) {
        if (patch_from(head, site)) {
            return true;
        }
        head = back < INSTRUCTIONS_BACK && !head->is_target ? site_before(head) : NULL;
    }
    return false;
}

bool patch_first_byte(struct site *site, uint8_t byte)
{
    if (site->patch != NULL) {
        patch_remove(site->patch);
    }
    remove_dependents(site_address(site), 1);
    site->was_patched = true;
    return site->patch == NULL &&
           (byte == OPCODE_INVALID ? text_replace : text_restore)(site_address(site), &byte, 1, 1U);
}

uintptr_t patch_make_stub(struct site *site)
{
    LARGE_STATIC static struct draft draft;
    draft.patch = (struct patch){.start = site_address(site), .site_count = 1, .sites = {site}};
    /* This stub is never removed, so it must not hold a redirect, which may be cancelled. */
    const uintptr_t redirect = site->redirect;
    site->redirect = 0;
    const bool drafted = draft_stub(&draft);
    site->redirect = redirect;
    return drafted && commit(&draft) ? draft.stub : 0;
}

bool patch_displacement(struct site *site)
{
    const struct instruction *instruction = &site->instruction;
    const int64_t displacement = (int64_t)(site->redirect - instruction_end(instruction));
    struct patch patch = {
        .start = site_address(site), .size = instruction->length, .span = instruction->length, .site_count = 1};
    patch.sites[0] = site;
    memcpy(patch.original, instruction->bytes, instruction->length);
    memcpy(patch.bytes, instruction->bytes, instruction->length);
    memcpy(patch.bytes + instruction->displacement_at, &displacement, sizeof(int32_t));
    return fits_32(displacement) && text_is_patchable(patch.start, patch.size) &&
           install(&patch, (const uintptr_t[]){0, instruction_end(instruction)});
}
