#include "cli/record_arguments.h"

#include "base/output.h"
#include "cli/options.h"
#include "record/tracefile/trace_file.h"
#include "symbols/type_name.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>

#define SMALLEST_RING 4096U
#define FIRST_LONG_CODE 256

struct flag;
typedef bool flag_handler(struct record_arguments *arguments, const struct flag *flag, const char *value,
                          GError **error);

struct flag {
    const char *name;
    char letter;
    const char *operand; /* NULL if it takes none */
    flag_handler *handle;
    size_t detail; /* for the handler: a list, an option bit, or a field's offset */
    const char *help;
};

static bool add_to_list(struct record_arguments *arguments, const struct flag *flag, const char *value, GError **error)
{
    const bool is_folder = flag->detail == LIST_DEBUG_DIRS;
    if (is_folder && !g_file_test(value, G_FILE_TEST_IS_DIR)) {
        return fail_with(error, "--debug-dir: '%s' is not a folder", value);
    }
    g_ptr_array_add(arguments->lists[flag->detail], is_folder ? g_canonicalize_filename(value, NULL) : g_strdup(value));
    return true;
}

static bool add_typed(struct record_arguments *arguments, const struct flag *flag, const char *value, GError **error)
{
    GPtrArray *types = arguments->lists[flag->detail == LIST_WATCHES ? LIST_WATCH_TYPES : LIST_ALLOC_TYPES];
    g_ptr_array_add(types, g_strdup(""));
    arguments->untyped = (char **)&types->pdata[types->len - 1];
    return add_to_list(arguments, flag, value, error);
}

static bool add_untyped(struct record_arguments *arguments, const struct flag *flag, const char *value, GError **error)
{
    arguments->untyped = NULL;
    return add_to_list(arguments, flag, value, error);
}

static bool set_type(struct record_arguments *arguments, const struct flag *flag, const char *value, GError **error)
{
    uint64_t offset = 0;
    g_autofree char *name = type_name_split_offset(value, &offset, error);
    if (name == NULL) {
        g_prefix_error(error, "--%s '%s': ", flag->name, value);
        return false;
    }
    if (arguments->untyped == NULL) {
        return fail_with(error,
                         "--%s gives a type to the -w or --alloc just before it, as in `--alloc make --as %s`; "
                         "each takes one",
                         flag->name, name);
    }
    g_free(*arguments->untyped);
    *g_steal_pointer(&arguments->untyped) = g_strdup(value);
    return true;
}

static bool set_option(struct record_arguments *arguments, const struct flag *flag, const char *value, GError **error)
{
    (void)value, (void)error;
    arguments->options.config.options |= (uint32_t)flag->detail;
    return true;
}

static bool set_true(struct record_arguments *arguments, const struct flag *flag, const char *value, GError **error)
{
    (void)value, (void)error;
    *((bool *)arguments + flag->detail) = true;
    return true;
}

/* Both --all and --holders take heap blocks from any site, where they lie. */
static bool watch_widely(struct record_arguments *arguments, const struct flag *flag, const char *value, GError **error)
{
    arguments->options.config.options |= OPTION_ALLOC | OPTION_IN_PLACE;
    return set_true(arguments, flag, value, error);
}

/* 4096, 0x1000, 010000, 4K, 4KB, 4KiB or 1.5M. */
static bool parse_size(const char *text, uint64_t *size)
{
    static const char units[] = "KMGT";
    static const char *const endings[] = {"", "b", "ib", NULL};
    g_autofree char *lower = g_strstrip(g_ascii_strdown(text, -1));
    char *end = NULL;
    double number = g_ascii_strtod(lower, &end);
    if (lower[0] == '0' && strspn(lower, G_CSET_DIGITS) == (size_t)(end - lower)) {
        /* As in C, this is octal. */
        number = (double)g_ascii_strtoull(lower, &end, 8);
    }
    end += strspn(end, " ");
    const char *unit = *end == '\0' ? NULL : strchr(units, g_ascii_toupper(*end));
    if (unit != NULL) {
        number *= (double)(UINT64_C(1) << (10 * (unit - units + 1)));
    }
    if (!g_ascii_isdigit(lower[0]) || !g_strv_contains(endings, end + (unit != NULL)) || number > 0x1p62) {
        return false;
    }
    *size = (uint64_t)number;
    return unit != NULL || (double)*size == number;
}

static bool set_size(struct record_arguments *arguments, const struct flag *flag, const char *value, GError **error)
{
    uint64_t *size = (uint64_t *)(void *)((char *)arguments + flag->detail);
    return (parse_size(value, size) && *size >= SMALLEST_RING) ||
           fail_with(error, "--%s takes a size of at least 4K, such as 64K, 16M or 8G, not '%s'", flag->name, value);
}

static bool set_alloc_size(struct record_arguments *arguments, const struct flag *flag, const char *value,
                           GError **error)
{
    struct trace_config *config = &arguments->options.config;
    g_auto(GStrv) ends = g_strsplit(value, ":", 2);
    const bool is_range = g_strv_length(ends) == 2;
    const char *most = is_range ? ends[1] : value;
    config->alloc_min = 0;
    config->alloc_max = UINT64_MAX;
    if (strspn(value, ":") == strlen(value) || (ends[0][0] != '\0' && !parse_size(ends[0], &config->alloc_min)) ||
        (most[0] != '\0' && !parse_size(most, &config->alloc_max))) {
        return fail_with(error, "--%s takes a size or a range, such as 48 or 16:4K, not '%s'", flag->name, value);
    }
    return config->alloc_min <= config->alloc_max ||
           fail_with(error, "--%s %s is empty: put the smaller size first", flag->name, value);
}

static bool set_depth(struct record_arguments *arguments, const struct flag *flag, const char *value, GError **error)
{
    guint64 depth = 0;
    if (!g_ascii_string_to_unsigned(value, 10, 1, TRACE_MAX_DEPTH, &depth, NULL)) {
        return fail_with(error, "--%s takes a number from 1 to %u, not '%s'", flag->name, TRACE_MAX_DEPTH, value);
    }
    arguments->options.config.depth = (uint32_t)depth;
    return true;
}

static bool set_pid(struct record_arguments *arguments, const struct flag *flag, const char *value, GError **error)
{
    guint64 pid = 0;
    g_autofree char *trimmed = g_strstrip(g_strdup(value));
    if (!g_ascii_string_to_unsigned(trimmed, 10, 1, INT_MAX, &pid, NULL)) {
        return fail_with(error, "--%s takes the number of one process, not '%s'", flag->name, value);
    }
    if (arguments->options.pid != 0 && arguments->options.pid != (int)pid) {
        return fail_with(error, "--%s takes one process, but was given both %d and %s; run a recorder for each",
                         flag->name, arguments->options.pid, trimmed);
    }
    arguments->options.pid = (int)pid;
    return true;
}

static bool set_duration(struct record_arguments *arguments, const struct flag *flag, const char *value, GError **error)
{
    char *end = NULL;
    const double seconds = g_ascii_strtod(value, &end);
    if ((*end != '\0' && strcmp(end, "s") != 0) || !(seconds > 0 && seconds < G_MAXINT32)) {
        return fail_with(error, "--%s takes a number of seconds, such as 10 or 0.5, not '%s'", flag->name, value);
    }
    arguments->options.duration_us = MAX((int64_t)(seconds * G_USEC_PER_SEC), 1);
    return true;
}

static bool set_output(struct record_arguments *arguments, const struct flag *flag, const char *value, GError **error)
{
    arguments->options.output = value;
    return (value[0] != '\0' && strcmp(value, "-") != 0) ||
           fail_with(error, "--%s takes a file's name: a trace cannot be written to a stream", flag->name);
}

/* The value's place among the operand's choices, or -1. */
static int choose(const struct flag *flag, const char *value, GError **error)
{
    g_auto(GStrv) choices = g_strsplit(flag->operand, "|", -1);
    for (int i = 0; choices[i] != NULL; i++) {
        if (strcmp(choices[i], value) == 0) {
            return i;
        }
    }
    fail_with(error, "--%s takes %s, not '%s'", flag->name, flag->operand, value);
    return -1;
}

static bool set_backend(struct record_arguments *arguments, const struct flag *flag, const char *value, GError **error)
{
    const int choice = choose(flag, value, error);
    arguments->options.config.backend = (uint32_t)choice;
    return choice >= 0;
}

static bool set_io_uring(struct record_arguments *arguments, const struct flag *flag, const char *value, GError **error)
{
    const int choice = choose(flag, value, error);
    arguments->options.config.options &= ~(uint32_t)OPTION_ALLOW_IO_URING;
    arguments->options.config.options |= choice == 1 ? OPTION_ALLOW_IO_URING : 0;
    return choice >= 0;
}

#define FIELD(name) offsetof(struct record_arguments, name)

static const struct flag flags[] = {
    {"watch", 'w', "SPEC", add_typed, LIST_WATCHES, "watch an object; with none, annotations decide"},
    {"alloc", 0, "SITE", add_typed, LIST_ALLOC_SITES, "watch heap blocks from a function or FILE:LINE"},
    {"as", 0, "TYPE[+OFFSET]", set_type, 0, "the type for the -w or --alloc just before it"},
    {"type", 0, "TYPE[.MEMBER]", add_untyped, LIST_TYPES, "watch that in every heap block that holds one"},
    {"alloc-size", 0, "N|MIN:MAX", set_alloc_size, 0, "only blocks of that size"},
    {"misuse", 0, NULL, set_option, OPTION_MISUSE, "of heap blocks, record only overruns and uses after free"},
    {"in-place", 0, NULL, set_option, OPTION_IN_PLACE, "leave blocks where the allocator puts them"},
    {"allocator", 0, "'F(size=ARG)'", add_to_list, LIST_ALLOCATORS, "function F hands out the blocks of a pool"},
    {"deallocator", 0, "'F(block=ARG)'", add_to_list, LIST_DEALLOCATORS, "function F takes such a block back"},
    {"frame", 0, "FUNCTION", add_untyped, LIST_FRAMES, "watch the return address and canary of its calls"},
    {"all", 0, NULL, watch_widely, FIELD(options.all), "watch every variable, block, stack and mapping"},
    {"holders", 0, NULL, watch_widely, FIELD(options.holders), "watch the variables and blocks at each -w 0x..."},
    {"break", 0, "'SPEC [OP VALUE]'", add_untyped, LIST_BREAKS, "stop the process right after such a write"},
    {"pid", 'p', "PID", set_pid, 0, "attach to a running process, until Ctrl-C"},
    {"duration", 0, "SECONDS", set_duration, 0, "detach after that long"},
    {"writes", 0, NULL, set_option, OPTION_WRITES, "record no plain reads"},
    {"changes", 0, NULL, set_option, OPTION_CHANGES, "record only accesses that change a watched bit"},
    {"ignore", 0, "FUNCTION", add_to_list, LIST_IGNORED, "record nothing while it is on the stack"},
    {"no-values", 0, NULL, set_option, OPTION_NO_VALUES, "keep no contents"},
    {"count", 0, NULL, set_option, OPTION_COUNT, "keep counts per instruction, and no events"},
    {"depth", 0, "N", set_depth, 0, "frames per stack (32)"},
    {"probe", 0, "PROVIDER:NAME", add_to_list, LIST_PROBES, "put USDT probes on the timeline"},
    {"call", 0, "FUNCTION", add_to_list, LIST_CALLS, "put calls and returns on the timeline"},
    {"io", 0, NULL, set_option, OPTION_IO, "put file system calls on the timeline"},
    {"locks", 0, NULL, set_option, OPTION_LOCKS, "record locking and other synchronisation, for `races`"},
    {"stall", 0, NULL, set_option, OPTION_STALL, "hold some accesses back, so that races collide"},
    {"kernel", 0, "SYSTEM:EVENT", add_to_list, LIST_KERNEL_EVENTS, "put kernel tracepoints on the timeline"},
    {"output", 'o', "FILE", set_output, 0, "the trace (" TRACE_DEFAULT_NAME ")"},
    {"max-size", 0, "SIZE", set_size, FIELD(options.max_size), "stop recording there (8G)"},
    {"ring", 0, "SIZE", set_size, FIELD(options.config.ring_size), "keep only the newest events"},
    {"live", 0, NULL, set_true, FIELD(options.live), "print events while the program runs"},
    {"paused", 0, NULL, set_true, FIELD(options.paused), "start with recording off"},
    {"debug-dir", 0, "DIR", add_to_list, LIST_DEBUG_DIRS, "also look there for debug files"},
    {"io-uring", 0, "refuse|allow", set_io_uring, 0, "whether the program may use io_uring (refuse)"},
    {"backend", 0, "auto|pkey|mprotect", set_backend, 0, "how pages are guarded (auto)"},
    {"no-patch", 0, NULL, set_option, OPTION_NO_PATCH, "never modify the program's code"},
    {"quiet", 'q', NULL, set_true, FIELD(options.quiet), "report only what went wrong"},
    {"help", 'h', NULL, set_true, FIELD(help), "print this"},
};

void record_arguments_print_options(void)
{
    for (const struct flag *flag = flags; flag != flags + G_N_ELEMENTS(flags); flag++) {
        g_autofree char *usage = g_strjoin(" ", flag->name, flag->operand, NULL);
        const char letter[] = {'-', flag->letter, ',', '\0'};
        printf("  %3s --%-27s %s\n", flag->letter != 0 ? letter : "", usage, flag->help);
    }
}

static int code_of(const struct flag *flag)
{
    return flag->letter != 0 ? flag->letter : FIRST_LONG_CODE + (int)(flag - flags);
}

static const struct flag *flag_with(int code)
{
    for (const struct flag *flag = flags; flag != flags + G_N_ELEMENTS(flags); flag++) {
        if (code_of(flag) == code) {
            return flag;
        }
    }
    return NULL;
}

static bool refuse_option(const char *word, GError **error)
{
    const struct flag *flag = flag_with(optopt);
    if (flag != NULL) {
        return fail_with(error, "--%s takes %s", flag->name, flag->operand != NULL ? flag->operand : "no value");
    }
    const char letter[] = {'-', (char)optopt, '\0'};
    return fail_with(error, "record has no option '%s'; `ichnaea record --help` lists them",
                     optopt != 0 ? letter : word);
}

static bool have_same_values(const struct record_options *a, const struct record_options *b)
{
    return memcmp(&a->config, &b->config, sizeof a->config) == 0 && strcmp(a->output, b->output) == 0 &&
           a->max_size == b->max_size && a->duration_us == b->duration_us;
}

/* Scripts override an option by giving it again, so that is no error. */
static bool apply(struct record_arguments *arguments, const struct flag *flag, const char *value, GError **error)
{
    const struct record_options before = arguments->options;
    if (!flag->handle(arguments, flag, value, error)) {
        return false;
    }
    const struct option_use use = {
        .name = flag->name,
        .operand = flag->operand,
        .value = value,
        .is_compatible = have_same_values(&before, &arguments->options),
        .replaces = true,
        .advice = flag->handle == set_alloc_size ? "; it applies to every --alloc, and MIN:MAX gives a range" : NULL,
    };
    return options_check_repeat(arguments->given, &use, error);
}

static bool parse_flags(struct record_arguments *arguments, int argc, char **argv, GError **error)
{
    struct option names[G_N_ELEMENTS(flags) + 1] = {{0}};
    g_autoptr(GString) letters = g_string_new("+");
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++) {
        names[i] = (struct option){flags[i].name, flags[i].operand != NULL, NULL, code_of(&flags[i])};
        if (flags[i].letter != 0) {
            g_string_append_printf(letters, "%c%s", flags[i].letter, flags[i].operand != NULL ? ":" : "");
        }
    }
    opterr = 0;
    for (int code = 0; (code = getopt_long(argc, argv, letters->str, names, NULL)) != -1;) {
        const struct flag *flag = flag_with(code);
        if (flag == NULL ? !refuse_option(argv[optind - 1], error) : !apply(arguments, flag, optarg, error)) {
            return false;
        }
    }
    return true;
}

static bool check_width(const struct record_options *options, GError **error)
{
    const char *name = options->all ? "--all" : options->holders ? "--holders" : NULL;
    if (name != NULL && options->pid != 0) {
        return fail_with(error, "%s must see the program start; with -p, name objects by -w or --alloc", name);
    }
    if (name != NULL && (options->config.options & OPTION_MISUSE) != 0) {
        return fail_with(error, "--misuse leaves out the accesses that %s is for; choose one", name);
    }
    return !options->holders || options->watches[0] != NULL ||
           fail_with(error, "--holders goes with an address; add one, such as -w 0x555555559010/8");
}

static bool check_combination(const struct record_options *options, GError **error)
{
    const struct trace_config *config = &options->config;
    if (options->command[0] != NULL && options->pid != 0) {
        return fail_with(error, "-p attaches to a running process, so '%s' cannot be run too", options->command[0]);
    }
    if (!check_width(options, error)) {
        return false;
    }
    if (options->duration_us != 0 && options->pid == 0) {
        return fail_with(error, "--duration says when to detach, so it needs -p PID; for a program, use `timeout`");
    }
    if (options->command[0] == NULL && options->pid == 0) {
        return fail_with(
            error, "name the program to record, as in `ichnaea record -w config -- ./server`, or a process with -p");
    }
    if ((config->alloc_min != 0 || config->alloc_max != UINT64_MAX) && options->alloc_sites[0] == NULL &&
        options->types[0] == NULL && (config->options & OPTION_MISUSE) == 0) {
        return fail_with(error,
                         "--alloc-size chooses among the blocks of an --alloc SITE; add one, such as --alloc main");
    }
    if ((config->options & OPTION_COUNT) != 0 && options->live) {
        return fail_with(error, "--count keeps no events, so --live would have none to print; leave one out");
    }
    if ((config->options & OPTION_COUNT) != 0 && (config->options & OPTION_MISUSE) != 0) {
        return fail_with(error, "--count keeps no events, so --misuse would have no findings to show; leave one out");
    }
    if ((config->options & OPTION_COUNT) != 0 && (config->options & (OPTION_LOCKS | OPTION_STALL)) != 0) {
        return fail_with(error, "--count keeps no events, so --%s would have no order to show; leave one out",
                         (config->options & OPTION_LOCKS) != 0 ? "locks" : "stall");
    }
    return config->ring_size <= options->max_size ||
           fail_with(error, "the --ring is larger than --max-size allows the trace to be; raise --max-size");
}

static void warn_of_ineffective_options(const struct record_arguments *arguments)
{
    const struct record_options *options = &arguments->options;
    const uint32_t bits = options->config.options;
    const bool counts = (bits & OPTION_COUNT) != 0;
    bool allocates = options->alloc_sites[0] != NULL || options->types[0] != NULL || (bits & OPTION_MISUSE) != 0;
    /* `Shape::sides` may turn out to be a --type. */
    for (const char *const *spec = options->watches; *spec != NULL; spec++) {
        allocates |= strstr(*spec, "::") != NULL;
    }
    const bool may_follow_blocks = allocates || options->watches[0] != NULL || options->breaks[0] != NULL;
    const bool has_timeline = (bits & OPTION_IO) != 0 || options->calls[0] != NULL || options->probes[0] != NULL ||
                              options->kernel_events[0] != NULL;
    const struct {
        const char *name;
        bool is_ineffective;
        const char *why;
    } rules[] = {
        {"in-place", !allocates, "does nothing without an --alloc SITE"},
        {"alloc-size", !allocates, "does nothing without an --alloc SITE"},
        {"allocator", !may_follow_blocks, "does nothing without an --alloc, a --type or a pointer to follow"},
        {"deallocator", !may_follow_blocks, "does nothing without an --alloc, a --type or a pointer to follow"},
        {"depth", counts && options->config.depth != 1, "does nothing under --count, which keeps one frame"},
        {"ring", counts && !has_timeline, "does not apply to --count, whose totals cover the whole run"},
        {"ignore", options->kernel_events[0] != NULL, "does not apply to --kernel events, which have no stack"},
        {"max-size", options->max_size < TRACE_FILE_LEAST_SIZE, "is raised to 96K, the least that a trace takes"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        if (rules[i].is_ineffective && g_hash_table_contains(arguments->given, rules[i].name)) {
            complain("warning: --%s %s", rules[i].name, rules[i].why);
        }
    }
}

bool record_arguments_parse(struct record_arguments *arguments, int argc, char **argv, GError **error)
{
    struct record_options *options = &arguments->options;
    *arguments = (struct record_arguments){
        .options = {.config = {.depth = TRACE_DEFAULT_DEPTH, .alloc_max = UINT64_MAX},
                    .output = TRACE_DEFAULT_NAME,
                    .max_size = TRACE_DEFAULT_MAX_SIZE},
        .given = g_hash_table_new(g_str_hash, g_str_equal),
    };
    const char *const **lists[LIST_COUNT] = {
        [LIST_WATCHES] = &options->watches,
        [LIST_BREAKS] = &options->breaks,
        [LIST_ALLOC_SITES] = &options->alloc_sites,
        [LIST_WATCH_TYPES] = &options->watch_types,
        [LIST_ALLOC_TYPES] = &options->alloc_types,
        [LIST_TYPES] = &options->types,
        [LIST_FRAMES] = &options->frames,
        [LIST_ALLOCATORS] = &options->allocators,
        [LIST_DEALLOCATORS] = &options->deallocators,
        [LIST_IGNORED] = &options->ignored,
        [LIST_PROBES] = &options->probes,
        [LIST_CALLS] = &options->calls,
        [LIST_KERNEL_EVENTS] = &options->kernel_events,
        [LIST_DEBUG_DIRS] = &options->debug_dirs,
    };
    for (size_t i = 0; i < LIST_COUNT; i++) {
        arguments->lists[i] = g_ptr_array_new_with_free_func(g_free);
    }
    if (!parse_flags(arguments, argc, argv, error)) {
        return false;
    }
    for (size_t i = 0; i < LIST_COUNT; i++) {
        g_ptr_array_add(arguments->lists[i], NULL);
        *lists[i] = (const char *const *)arguments->lists[i]->pdata;
    }
    options->command = (const char *const *)argv + optind;
    if (arguments->help || !check_combination(options, error)) {
        return arguments->help;
    }
    warn_of_ineffective_options(arguments);
    return true;
}

void record_arguments_deinit(struct record_arguments *arguments)
{
    for (size_t i = 0; i < LIST_COUNT; i++) {
        g_ptr_array_unref(arguments->lists[i]);
    }
    g_hash_table_unref(arguments->given);
}
