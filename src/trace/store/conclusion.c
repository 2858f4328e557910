#include "trace/store/conclusion.h"

#include "trace/sealed/file_reader.h"
#include "trace/sealed/file_writer.h"
#include "trace/sealed/layout.h"

#include <fcntl.h>

#define CULPRIT_MARK '!'

static struct trace *read_if_sealed(int descriptor)
{
    struct byte_source source;
    struct trace_preamble preamble;
    byte_source_from_descriptor(&source, fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
    byte_source_read(&source, 0, &preamble, sizeof preamble);
    if (preamble.layout != LAYOUT_SEALED) {
        byte_source_close(&source);
        return NULL;
    }
    return sealed_read(&source);
}

bool conclusion_copy_trace(int from, int to, const GArray *lines)
{
    struct trace *trace = read_if_sealed(from);
    if (trace == NULL) {
        return false;
    }
    for (guint i = 0; i < lines->len; i++) {
        const struct conclusion_line *line = &g_array_index(lines, struct conclusion_line, i);
        trace_add_text(trace, TEXT_CONCLUSION, "%" G_GUINT64_FORMAT "%c%s", line->seq,
                       line->is_culprit ? CULPRIT_MARK : ' ', line->text);
    }
    g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(struct file_part));
    for (guint i = 0; i < trace->blocks->len; i++) {
        const struct block_entry *block = &g_array_index(trace->blocks, struct block_entry, i);
        g_array_append_vals(parts, (&(struct file_part){&trace->file, block->offset, block->size}), 1);
    }
    /* A new checksum would hide damage, which shows as a warning. */
    const bool is_whole = !g_strv_contains(trace->summary.warnings, DAMAGE_SENTENCE) &&
                          !g_strv_contains(trace->summary.warnings, TRUNCATION_SENTENCE) &&
                          !g_strv_contains(trace->summary.warnings, CHECKSUM_SENTENCE);
    const bool copied = is_whole && sealed_write(trace, parts, to) == 0;
    trace_close(trace);
    return copied;
}

GArray *conclusion_read(const struct trace *trace)
{
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(struct conclusion_line));
    for (char **text = (char **)trace->texts[TEXT_CONCLUSION]->pdata; *text != NULL; text++) {
        char *mark = NULL;
        const uint64_t seq = g_ascii_strtoull(*text, &mark, 10);
        if (*mark != '\0') {
            g_array_append_vals(lines, (&(struct conclusion_line){seq, *mark == CULPRIT_MARK, mark + 1}), 1);
        }
    }
    return lines;
}
