#include "cli/module_operand.h"

#include "base/output.h"
#include "symbols/linkage.h"

struct module_file *module_operand_open(const char *name, const char *const *debug_dirs)
{
    g_autofree char *on_path = g_file_test(name, G_FILE_TEST_EXISTS) ? NULL : g_find_program_in_path(name);
    g_autoptr(GError) error = NULL;
    struct module_file *file = module_file_open(on_path != NULL ? on_path : name, debug_dirs, &error);
    if (file == NULL) {
        complain("%s", error->message);
        return NULL;
    }
    const enum linkage_kind kind = linkage_kind(file);
    if (kind != LINKAGE_DYNAMIC && kind != LINKAGE_LIBRARY && kind != LINKAGE_STATIC) {
        complain("%s is not a linked x86-64 program or shared library", name);
        module_file_close(file);
        return NULL;
    }
    module_file_set_fetching(file, FETCH_ALWAYS);
    return file;
}
