#include "trace/store/identify.h"

#include "base/error.h"
#include "trace/sealed/layout.h"

/* The layout field differs by one bit, so damage could make a sealed file look raw, and sealing would then overwrite
 * it. The next bytes settle it: a raw file has its capacity there, a multiple of the page size, which neither of these
 * section headers can be. */
static bool has_sealed_section(const struct byte_source *source)
{
    struct section_header first;
    byte_source_read(source, sizeof(struct trace_preamble), &first, sizeof first);
    return first.kind == SECTION_CHECKSUM || (first.kind == SECTION_SUMMARY && first.rows == 1);
}

bool trace_check_architecture(uint32_t architecture, const char *name, GError **error)
{
    return architecture == ARCHITECTURE_UNNAMED || architecture == ARCHITECTURE_X86_64 ||
           fail_with(error,
                     "%s was recorded on another architecture (ELF machine %u), and this ichnaea reads only x86-64's "
                     "traces; read it with one for that architecture",
                     name, architecture);
}

bool trace_identify(const struct byte_source *source, const char *name, enum trace_layout *layout, GError **error)
{
    struct trace_preamble preamble;
    const size_t size = byte_source_read(source, 0, &preamble, sizeof preamble);
    if (size < sizeof preamble || memcmp(preamble.magic, TRACE_MAGIC, sizeof preamble.magic) != 0) {
        return fail_with(error, "%s is not a trace%s; `ichnaea record` makes one", name,
                         size == 0 ? ": it is empty" : "");
    }
    if (!trace_version_is_known(preamble.version, preamble.layout) || preamble.layout > LAYOUT_SEALED) {
        return fail_with(error,
                         "%s has trace format %u.%u, and this release reads format %u; it is damaged, or needs a "
                         "newer ichnaea",
                         name, preamble.version, preamble.layout, TRACE_VERSION);
    }
    *layout = has_sealed_section(source) ? LAYOUT_SEALED : preamble.layout;
    uint32_t architecture = ARCHITECTURE_UNNAMED;
    if (*layout == LAYOUT_RAW) {
        byte_source_read(source, offsetof(struct trace_header, config.architecture), &architecture,
                         sizeof architecture);
    }
    return trace_check_architecture(architecture, name, error);
}

bool trace_open_and_identify(struct byte_source *source, const char *path, enum trace_layout *layout, GError **error)
{
    if (!byte_source_open(source, path, error)) {
        return false;
    }
    if (!trace_identify(source, path, layout, error)) {
        byte_source_close(source);
        return false;
    }
    return true;
}
