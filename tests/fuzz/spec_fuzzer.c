/* Any text is a SPEC, or a SITE, or gets an error. */
#include "record/plan/spec.h"
#include "target.h"

static void try_parser(bool (*parse)(const char *, struct spec *, GError **), const char *text)
{
    g_autoptr(GError) error = NULL;
    struct spec spec;
    const bool parsed = parse(text, &spec, &error);
    g_assert(parsed == (error == NULL));
    spec_deinit(&spec);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    try_parser(spec_parse, text);
    try_parser(spec_parse_site, text);
    return 0;
}
