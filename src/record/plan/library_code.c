#include "record/plan/library_code.h"

#include "format/plan.h"

void library_code_find(struct module_file *file, GArray *items)
{
    /* Mangled names in `std`, in the classes of it that have abbreviations, and in `__gnu_cxx`. */
    g_autoptr(GRegex) standard = g_regex_new("^_ZZ?(N[rVKRO]*)?(S[tabsiod]|9__gnu_cxx)", G_REGEX_RAW, 0, NULL);
    size_t count = 0;
    const struct module_symbol *symbols = module_file_symbols(file, &count);
    for (size_t i = 0; i < count; i++) {
        if (symbols[i].type == STT_FUNC && g_regex_match(standard, symbols[i].name, 0, NULL)) {
            const struct plan_item item = {
                .kind = PLAN_SYSTEM_CODE, .address = symbols[i].address, .size = symbols[i].size};
            g_array_append_val(items, item);
        }
    }
}
