#include "cli/record_arguments.h"

#include "base/output.h"
#include "cli/options.h"
#include "cli/values.h"
#include "record/tracefile/trace_file.h"
#include "symbols/type_name.h"

#include <string.h>

#define SMALLEST_RING 4096U

struct flag;
typedef bool flag_handler(struct record_arguments *arguments, const struct flag *flag, const char *value,
                          GError **error);

struct flag {
    const char *name; /* NULL for a heading in the help */
    char letter;
    const char *operand; /* NULL if it takes none */
    flag_handler *handle;
    size_t detail;    /* for the handler: a list, an option bit, or a field's offset */
    const char *help; /* NULL for an abbreviation of the flag before it, which release 0.1.0 took */
};

static bool add_to_list(struct record_arguments *arguments, const struct flag *flag, const char *value, GError **error)
{
    const bool is_folder = flag->detail == LIST_DEBUG_DIRS;
    if (is_folder && !value_check_folder(flag->name, value, error)) {
        return false;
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
                         "--%s gives a type to the -w or --alloc just before it, as in `--alloc make --as %s`, "
                         "and each of those takes only one",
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
           fail_with(error, "--%s %s is an empty range; put the smaller size first", flag->name, value);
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

static bool add_pids(struct record_arguments *arguments, const struct flag *flag, const char *value, GError **error)
{
    /* An unquoted $(pidof x) that found nothing leaves the next option as the value. */
    const bool is_option = value[0] == '-' && !g_ascii_isdigit(value[1]);
    return value_parse_ids(flag->name, "process", is_option ? "" : value, arguments->pids, error);
}

static bool set_duration(struct record_arguments *arguments, const struct flag *flag, const char *value, GError **error)
{
    return value_parse_duration(flag->name, value, &arguments->options.duration_us, error);
}

static bool set_output(struct record_arguments *arguments, const struct flag *flag, const char *value, GError **error)
{
    arguments->options.output = value;
    return value_check_output(flag->name, value, error);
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
    {.help = "What to watch"},
    {"watch", 'w', "SPEC", add_typed, LIST_WATCHES, "Watch this object. The forms of SPEC are listed below."},
    {"alloc", 0, "SITE", add_typed, LIST_ALLOC_SITES,
     "Watch the heap blocks that are allocated under this function or FILE:LINE."},
    {"as", 0, "TYPE[+OFFSET]", set_type, 0, "Give this type to the objects of the -w or --alloc just before it."},
    {"type", 0, "TYPE[.MEMBER]", add_untyped, LIST_TYPES,
     "Watch every heap block that holds this type, or only this member of each."},
    {"alloc-size", 0, "N|MIN:MAX", set_alloc_size, 0, "Watch only the heap blocks of this size."},
    {"misuse", 0, NULL, set_option, OPTION_MISUSE,
     "Record only overruns of heap blocks, uses after free and double frees. Given alone, it watches every block."},
    {"in-place", 0, NULL, set_option, OPTION_IN_PLACE,
     "Leave watched heap blocks where the program's allocator puts them."},
    {"allocator", 0, "'FUNCTION(size=ARG)'", add_to_list, LIST_ALLOCATORS,
     "Treat this function like malloc. ARG is the parameter that gives the size."},
    {"deallocator", 0, "'FUNCTION(block=ARG)'", add_to_list, LIST_DEALLOCATORS,
     "Treat this function like free. ARG is the parameter that gives the block."},
    {"frame", 0, "FUNCTION", add_untyped, LIST_FRAMES,
     "Watch the return address and the stack canary of each call of this function."},
    {"all", 0, NULL, watch_widely, FIELD(options.all), "Watch every variable, heap block, stack and mapping."},
    {"holders", 0, NULL, watch_widely, FIELD(options.holders),
     "For each address given with -w, watch the variables and heap blocks that lie there."},
    {"break", 0, "'SPEC [OP VALUE]'", add_untyped, LIST_BREAKS,
     "Stop the process right after a write to the object, or after one that makes the comparison true."},

    {.help = "What to record"},
    {"writes", 0, NULL, set_option, OPTION_WRITES, "Leave out the accesses that only read."},
    {"changes", 0, NULL, set_option, OPTION_CHANGES, "Record only the writes that change a value."},
    {"ignore", 0, "SITE", add_to_list, LIST_IGNORED, "Leave out the accesses made under this function or FILE:LINE."},
    {"no-values", 0, NULL, set_option, OPTION_NO_VALUES, "Keep the objects' contents out of the trace."},
    {"count", 0, NULL, set_option, OPTION_COUNT, "Only count the accesses of each instruction."},
    {"depth", 0, "N", set_depth, 0, "Keep N frames of each call stack. The default is 32."},
    {"probe", 0, "PROVIDER:NAME", add_to_list, LIST_PROBES, "Also record this USDT probe."},
    {"call", 0, "FUNCTION", add_to_list, LIST_CALLS, "Also record the calls and returns of this function."},
    {"io", 0, NULL, set_option, OPTION_IO, "Also record the system calls that use files."},
    {"locks", 0, NULL, set_option, OPTION_LOCKS,
     "Also record locking and other synchronisation, which `ichnaea races` uses."},
    {"stall", 0, NULL, set_option, OPTION_STALL,
     "Delay some accesses for a moment, so that a data race is more likely to happen and be proved."},
    {"kernel", 0, "SYSTEM:EVENT", add_to_list, LIST_KERNEL_EVENTS, "Also record this kernel tracepoint."},

    {.help = "Running processes"},
    {"pid", 'p', "PID[,PID]", add_pids, 0, "Attach to these processes, and record until Ctrl-C."},
    {"duration", 0, "TIME", set_duration, 0, "Detach after this time, such as 500ms, 10s or 1h30m."},

    {.help = "Other options"},
    {"output", 'o', "FILE", set_output, 0,
     "Write the trace to FILE, in which %p stands for the program's process id. The default is " TRACE_DEFAULT_NAME
     "."},
    {"max-size", 0, "SIZE", set_size, FIELD(options.max_size),
     "Stop recording when the trace reaches this size. The default is 8G."},
    {"m", 0, "SIZE", NULL, 0, NULL},
    {"ring", 0, "SIZE", set_size, FIELD(options.config.ring_size),
     "Keep only the newest events that fit in this size."},
    {"live", 0, NULL, set_true, FIELD(options.live), "Print the events while the program runs."},
    {"l", 0, NULL, NULL, 0, NULL},
    {"paused", 0, NULL, set_true, FIELD(options.paused), "Record nothing until `ichnaea control resume`."},
    {"debug-dir", 0, "DIR", add_to_list, LIST_DEBUG_DIRS, "Also look for debug files in this folder."},
    {"io-uring", 0, "refuse|allow", set_io_uring, 0,
     "Say whether the program may use io_uring, whose accesses cannot be recorded. The default is refuse."},
    {"backend", 0, "auto|pkey|mprotect", set_backend, 0,
     "Choose how accesses are caught. The default is auto, which uses protection keys if there are any."},
    {"no-patch", 0, NULL, set_option, OPTION_NO_PATCH, "Do not modify the program's code to gain speed."},
    {"quiet", 'q', NULL, set_true, FIELD(options.quiet), "Print no summary, but only what went wrong."},
};

static const struct syntax record_syntax = {
    .command = "record",
    .operands = "[--] PROGRAM [ARG]...",
    .other_usage = "-p PID[,PID]... [--duration TIME]",
    .summary = "Run a program, and record every access to the objects that you name, in all of its threads and child "
               "processes. If you name none, the annotations in the program's source say what to watch. An option that "
               "takes a name can be repeated, and the name can be a glob.",
    .notes = "Forms of SPEC:\n"
             "  config  ns::counter  'stats_*'\ta global, static or thread-local variable\n"
             "  libc.so.6:optind  parser.c:depth\tthe variable in that library or source file\n"
             "  parse::calls\ta static or local variable of a function\n"
             "  'config.limits[2].max'\ta member or an element\n"
             "  '*current'  'current->state'\twhat a pointer points to at each moment\n"
             "  buffer/64  0x404040/8\tthat many bytes\n",
    .examples = "  ichnaea record -w config.timeout --changes -- ./server\n"
                "  ichnaea record --alloc session_new --ring 16M -o run-%p.trace -- ./server\n"
                "  ichnaea record -w config -p \"$(pidof server)\" --duration 2m\n"
                "  ichnaea record -w journal --io --call 'commit_*' -- make check\n",
    .statuses = "  N\tThe program exited with the status N.\n"
                "  128+N\tThe program was killed by the signal N.\n"
                "  125\tThe recording failed.\n"
                "  126\tThe program cannot be run.\n"
                "  127\tThe program was not found.\n",
    .runs_program = true,
};

static bool have_same_values(const struct record_options *a, const struct record_options *b)
{
    return memcmp(&a->config, &b->config, sizeof a->config) == 0 && strcmp(a->output, b->output) == 0 &&
           a->max_size == b->max_size && a->duration_us == b->duration_us;
}

static bool apply(void *context, const GOptionEntry *entry, const char *value, GError **error)
{
    struct record_arguments *arguments = context;
    const struct flag *flag = entry->arg_data;
    const struct record_options before = arguments->options;
    if (!flag->handle(arguments, flag, value, error)) {
        return false;
    }
    const struct option_use use = {
        .name = flag->name,
        .value = value,
        .is_compatible = have_same_values(&before, &arguments->options),
        .advice = flag->handle == set_alloc_size ? "; it applies to every --alloc, and MIN:MAX gives a range" : NULL,
    };
    options_warn_of_repeat(arguments->given, &use);
    return true;
}

static bool parse_flags(struct record_arguments *arguments, int argc, char **argv, GError **error)
{
    g_autoptr(GArray) entries = syntax_options_create();
    for (const struct flag *flag = flags; flag != flags + G_N_ELEMENTS(flags); flag++) {
        const GOptionEntry entry = {.long_name = flag->name,
                                    .short_name = flag->letter,
                                    .flags = (flag->handle == add_pids ? OPTION_FLAG_MORE_NUMBERS : 0) |
                                             (flag->help == NULL ? G_OPTION_FLAG_HIDDEN : 0),
                                    .arg = flag->operand != NULL ? G_OPTION_ARG_FILENAME : G_OPTION_ARG_NONE,
                                    .arg_data = (void *)flag,
                                    .description = flag->help,
                                    .arg_description = flag->operand};
        g_array_append_val(entries, entry);
    }
    syntax_add_help(entries);
    struct syntax syntax = record_syntax;
    syntax.options = entries;
    return options_visit(&syntax, argc, argv, apply, arguments, arguments->command, error);
}

static bool check_width(const struct record_options *options, GError **error)
{
    const char *name = options->all ? "--all" : options->holders ? "--holders" : NULL;
    if (name != NULL && options->pids != NULL) {
        return fail_with(
            error, "%s must see the program start, so it cannot go with -p; name the objects with -w or --alloc", name);
    }
    if (name != NULL && (options->config.options & OPTION_MISUSE) != 0) {
        return fail_with(error, "--misuse leaves out the accesses that %s is meant to record; give only one of them",
                         name);
    }
    return !options->holders || options->watches[0] != NULL ||
           fail_with(error, "--holders needs an address to look at; add one, such as -w 0x555555559010/8");
}

static bool check_combination(const struct record_options *options, GError **error)
{
    const struct trace_config *config = &options->config;
    if (options->command[0] != NULL && options->pids != NULL) {
        return fail_with(error, "-p attaches to a running process, so '%s' cannot be run too", options->command[0]);
    }
    if (!check_width(options, error)) {
        return false;
    }
    if (options->duration_us != 0 && options->pids == NULL) {
        return fail_with(error, "--duration says when to detach, so it needs -p PID; to limit how long a program runs, "
                                "put `timeout` before it");
    }
    if (options->command[0] == NULL && options->pids == NULL) {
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
        return fail_with(
            error, "--count keeps no events, so it cannot keep the order of events that --%s is for; leave one out",
            (config->options & OPTION_LOCKS) != 0 ? "locks" : "stall");
    }
    return config->ring_size <= options->max_size ||
           fail_with(error, "--ring asks for more room than --max-size allows; raise --max-size");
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
        {"depth", counts && options->config.depth != 1,
         "does nothing with --count, which keeps only one frame of each call stack"},
        {"ring", counts && !has_timeline, "does not apply to --count, whose totals cover the whole run"},
        {"ignore", options->kernel_events[0] != NULL, "does not apply to --kernel events, which have no stack"},
        {"max-size", options->max_size < TRACE_FILE_LEAST_SIZE, "is raised to 96K, because no trace can be smaller"},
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
        .pids = g_array_new(TRUE, FALSE, sizeof(uint32_t)),
        .command = g_ptr_array_new(),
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
    g_ptr_array_add(arguments->command, NULL);
    options->command = (const char *const *)arguments->command->pdata;
    options->pids = arguments->pids->len != 0 ? (const void *)arguments->pids->data : NULL;
    if (!check_combination(options, error)) {
        return false;
    }
    warn_of_ineffective_options(arguments);
    return true;
}

void record_arguments_deinit(struct record_arguments *arguments)
{
    for (size_t i = 0; i < LIST_COUNT; i++) {
        g_ptr_array_unref(arguments->lists[i]);
    }
    g_array_unref(arguments->pids);
    g_ptr_array_unref(arguments->command);
    g_hash_table_unref(arguments->given);
}
