#include "analysis/races/statement.h"

enum { MOST_NESTING = 63 };

struct scan {
    struct statement statement;
    const char *variable;
    unsigned depth;
    uint64_t calls;         /* a bit for each open parenthesis that is a call's */
    unsigned operand_depth; /* that of an atomic operation's first argument, or 0 */
    bool has_operation;
    bool is_operand;
    bool is_elsewhere;
    bool has_strong_order;
    bool is_outside_calls;
    unsigned own_calls; /* these two count on the line itself */
    unsigned own_statements;
};

static bool has_any(const char *text, const char *const *words)
{
    while (*words != NULL && strcasestr(text, *words) == NULL) {
        words++;
    }
    return *words != NULL;
}

#define HAS_ANY(text, ...) has_any(text, (const char *const[]){__VA_ARGS__, NULL})

static bool is_in_capitals(const char *word)
{
    return strpbrk(word, G_CSET_a_2_z) == NULL && g_ascii_isupper(word[strspn(word, "_")]);
}

/* The builtins and <stdatomic.h>, and the usual names of the macros that projects wrap them in. */
static bool is_atomic_operation(const char *word)
{
    return HAS_ANY(word, "atomic", "__sync_", "ck_pr_", "rcu_", "smp_", "interlocked") ||
           g_str_has_suffix(word, "_ONCE") ||
           (HAS_ANY(word, "load", "store") && (is_in_capitals(word) || HAS_ANY(word, "acq", "release", "relaxed")));
}

static void add_word(struct scan *scan, const char *word, bool is_called, bool is_own)
{
    static const char *const keywords[] = {"if", "while", "for", "switch", "return", "else", "do", "sizeof", NULL};
    scan->statement.is_relaxed |= HAS_ANY(word, "relaxed");
    scan->has_strong_order |= HAS_ANY(word, "acquire", "release", "acq_rel", "acqrel", "seq_cst", "seqcst", "consume");
    if (strcmp(word, scan->variable) == 0) {
        *(scan->operand_depth != 0 ? &scan->is_operand : &scan->is_elsewhere) = true;
        scan->is_outside_calls |= scan->calls == 0;
    }
    if (!is_called || g_strv_contains(keywords, word)) {
        return;
    }
    scan->calls |= UINT64_C(1) << MIN(scan->depth, MOST_NESTING);
    scan->own_calls += is_own;
    scan->statement.has_macro |= is_in_capitals(word);
    scan->statement.counts |= HAS_ANY(word, "add", "sub", "inc", "dec");
    if (is_atomic_operation(word)) {
        scan->has_operation = true;
        scan->operand_depth = scan->operand_depth != 0 ? scan->operand_depth : scan->depth + 1;
    }
}

static bool is_assignment(const char *line, const char *at)
{
    if (at[0] == '+' || at[0] == '-') {
        return at[1] == at[0];
    }
    const bool shifts = at - line >= 2 && at[-1] == at[-2];
    return at[0] == '=' && at[1] != '=' && (at == line || strchr(shifts ? "=!" : "=!<>", at[-1]) == NULL);
}

static void add_punctuation(struct scan *scan, char mark)
{
    if (mark == '(') {
        scan->depth++;
    } else if ((mark == ')' || mark == ',') && scan->depth != 0) {
        scan->operand_depth = scan->operand_depth == scan->depth ? 0 : scan->operand_depth;
        if (mark == ')') {
            scan->depth--;
            scan->calls &= ~(UINT64_C(1) << MIN(scan->depth, MOST_NESTING));
        }
    }
}

static void add_line(struct scan *scan, const char *line, bool is_own)
{
    for (const char *at = line; *at != '\0'; at++) {
        const size_t length = strspn(at, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
        if (length != 0) {
            g_autofree char *word = g_strndup(at, length);
            add_word(scan, word, at[length + strspn(at + length, " \t")] == '(', is_own);
            at += length - 1;
        } else {
            scan->statement.assigns |= is_own && scan->calls == 0 && is_assignment(line, at);
            scan->own_statements += is_own && *at == ';';
            add_punctuation(scan, *at);
        }
    }
}

/* Without its comments and strings; "" if it was not kept. Free it. */
static char *code_of(struct trace *trace, const struct frame *frame, uint32_t line)
{
    const char *text = trace_source_line(trace, frame, line);
    GString *code = g_string_new(NULL);
    for (const char *at = text; at != NULL && *at != '\0' && !g_str_has_prefix(at, "//");) {
        if (g_str_has_prefix(at, "/*")) {
            at = strstr(at + 2, "*/");
            at = at != NULL ? at + 2 : NULL;
        } else if (*at == '"') {
            at = strchr(at + 1, '"');
            at = at != NULL ? at + 1 : NULL;
        } else {
            g_string_append_c(code, *at++);
        }
    }
    return g_strstrip(g_string_free(code, FALSE));
}

static bool is_omp_atomic(const char *line)
{
    return (line[0] == '#' || line[0] == '!') && HAS_ANY(line, "omp") && HAS_ANY(line, " atomic");
}

static bool goes_on(const char *line)
{
    return line[0] != '\0' && strchr("(,=&|?", line[strlen(line) - 1]) != NULL;
}

struct statement statement_read(struct trace *trace, const struct frame *frame, const char *variable)
{
    enum { OWN = TRACE_SOURCE_CONTEXT, LINES = 2 * OWN + 1 };
    if (frame == NULL || frame->line == 0 || trace_source_line(trace, frame, frame->line) == NULL) {
        return (struct statement){0};
    }
    char *lines[LINES];
    bool has_fence = false;
    for (unsigned i = 0; i < LINES; i++) {
        lines[i] = code_of(trace, frame, frame->line + i - OWN);
        has_fence |= HAS_ANY(lines[i], "fence", "__sync_synchronize");
    }
    unsigned first = OWN;
    while (first > 0 && goes_on(lines[first - 1])) {
        first--;
    }
    const unsigned heading = first > 1 && strcmp(lines[first - 1], "{") == 0 ? first - 2 : MAX(first, 1) - 1;
    const bool has_directive = is_omp_atomic(lines[heading]) || is_omp_atomic(lines[OWN]);
    struct scan scan = {.statement.is_known = true, .variable = variable};
    for (unsigned i = first; i < LINES && (i <= OWN || scan.depth != 0); i++) {
        add_line(&scan, lines[i], i == OWN);
    }
    scan.statement.is_atomic = has_directive || (scan.has_operation && (scan.is_operand || !scan.is_elsewhere));
    /* In `done = 1; publish(flag);`, the store to `flag` may be a macro's. */
    scan.statement.assigns &= scan.is_outside_calls || scan.own_calls == 0 || scan.own_statements <= 1;
    scan.statement.is_relaxed &= !scan.has_strong_order && !has_fence;
    for (unsigned i = 0; i < LINES; i++) {
        g_free(lines[i]);
    }
    return scan.statement;
}
