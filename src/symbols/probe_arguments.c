#include "symbols/probe_arguments.h"

#include <glib.h>
#include <string.h>

#define SPACES " \t"
#define REGISTER_RIP 16U
#define REGISTER_COUNT 16U
#define LEGACY_REGISTERS 8U

struct parser {
    const char *at;
    probe_symbol_lookup *lookup;
    void *context;
    bool has_symbol;
    bool is_relocated; /* the symbol stands for an address in the module */
    bool is_relaxed;   /* the linker made no GOT slot for it, so the value is that address */
};

struct register_name {
    uint8_t number;
    uint8_t size;
    uint8_t shift;
};

static bool take(struct parser *parser, char letter)
{
    const bool found = *parser->at == letter;
    parser->at += found;
    return found;
}

static bool take_word(struct parser *parser, const char *word)
{
    const bool found = g_ascii_strncasecmp(parser->at, word, strlen(word)) == 0;
    parser->at += found ? strlen(word) : 0;
    return found;
}

static bool name_register(const char *name, struct register_name *found)
{
    static const struct {
        uint8_t size;
        const char *suffix; /* of r8 to r15 */
        const char *names[LEGACY_REGISTERS];
    } families[] = {
        {8, "", {"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi"}},
        {4, "d", {"eax", "ecx", "edx", "ebx", "esp", "ebp", "esi", "edi"}},
        {2, "w", {"ax", "cx", "dx", "bx", "sp", "bp", "si", "di"}},
        {1, "b", {"al", "cl", "dl", "bl", "spl", "bpl", "sil", "dil"}},
    };
    static const char *const high_bytes[] = {"ah", "ch", "dh", "bh"};

    for (uint8_t number = 0; number < REGISTER_COUNT; number++) {
        for (size_t i = 0; i < G_N_ELEMENTS(families); i++) {
            char numbered[sizeof "r255d"];
            g_snprintf(numbered, sizeof numbered, "r%u%s", number, families[i].suffix);
            if (strcmp(name, number < LEGACY_REGISTERS ? families[i].names[number] : numbered) == 0) {
                *found = (struct register_name){number, families[i].size, 0};
                return true;
            }
        }
        if (number < G_N_ELEMENTS(high_bytes) && strcmp(name, high_bytes[number]) == 0) {
            *found = (struct register_name){number, 1, 8};
            return true;
        }
    }
    *found = (struct register_name){REGISTER_RIP, 8, 0};
    return strcmp(name, "rip") == 0;
}

static bool take_register(struct parser *parser, struct register_name *found)
{
    if (!take(parser, '%')) {
        return false;
    }
    g_autofree char *name = g_strndup(parser->at, strspn(parser->at, G_CSET_a_2_z G_CSET_DIGITS));
    parser->at += strlen(name);
    return name_register(name, found);
}

static bool take_number(struct parser *parser, uint64_t *number)
{
    char *end = NULL;
    if (!g_ascii_isdigit(*parser->at)) {
        return false;
    }
    *number = g_ascii_strtoull(parser->at, &end, 0);
    parser->at = end;
    return true;
}

static bool is_symbol_letter(char letter)
{
    return g_ascii_isalnum(letter) || letter == '_' || letter == '.' || letter == '$' || (unsigned char)letter >= 0x80;
}

static bool take_symbol(struct parser *parser, uint64_t *number)
{
    const char *start = parser->at;
    while (is_symbol_letter(*parser->at)) {
        parser->at++;
    }
    g_autofree char *name = g_strndup(start, (size_t)(parser->at - start));
    const enum symbol_use use = take_word(parser, "@tpoff")      ? SYMBOL_THREAD_OFFSET
                                : take_word(parser, "@dtpoff")   ? SYMBOL_BLOCK_OFFSET
                                : take_word(parser, "@gotpcrel") ? SYMBOL_GOT_SLOT
                                                                 : SYMBOL_ADDRESS;
    if (parser->has_symbol || name[0] == '\0') {
        return false;
    }
    parser->has_symbol = true;
    parser->is_relocated = use == SYMBOL_ADDRESS || use == SYMBOL_GOT_SLOT;
    if (parser->lookup(name, use, parser->context, number)) {
        return true;
    }
    parser->is_relaxed = use == SYMBOL_GOT_SLOT;
    return parser->is_relaxed && parser->lookup(name, SYMBOL_ADDRESS, parser->context, number);
}

/* Numbers and at most one symbol, added and subtracted: `-8`, `table+16`, `16+table`, `(table+16)`. */
static bool take_sum(struct parser *parser, int64_t *value)
{
    const bool bracketed = take(parser, '(');
    uint64_t sum = 0;
    do {
        const bool negative = take(parser, '-');
        uint64_t term = 0;
        if (!take_number(parser, &term) && (negative || !take_symbol(parser, &term))) {
            return false;
        }
        sum += negative ? -term : term;
    } while (take(parser, '+') || *parser->at == '-');
    *value = (int64_t)sum;
    return !bracketed || take(parser, ')');
}

/* What follows the `(` of `(%base,%index,scale)`. */
static bool take_registers(struct parser *parser, struct probe_argument *argument)
{
    struct register_name name;
    if (*parser->at != ',') {
        if (!take_register(parser, &name) || name.size != 8) {
            return false;
        }
        argument->base = name.number;
    }
    if (take(parser, ',')) {
        uint64_t scale = 1;
        if (!take_register(parser, &name) || name.size != 8 || name.number == REGISTER_RIP ||
            (take(parser, ',') && !take_number(parser, &scale)) || scale == 0 || scale > 8 ||
            (scale & (scale - 1)) != 0) {
            return false;
        }
        argument->index = name.number;
        argument->shift = (uint8_t)__builtin_ctzll(scale);
    }
    return take(parser, ')');
}

static bool take_memory(struct parser *parser, struct probe_argument *argument)
{
    const bool has_sum = !g_str_has_prefix(parser->at, "(%") && !g_str_has_prefix(parser->at, "(,");
    if ((has_sum && !take_sum(parser, &argument->value)) || (take(parser, '(') && !take_registers(parser, argument))) {
        return false;
    }
    argument->form = parser->is_relaxed     ? PROBE_ARG_ADDRESS
                     : parser->is_relocated ? PROBE_ARG_SYMBOL
                                            : PROBE_ARG_MEMORY;
    if (argument->base != REGISTER_RIP) {
        return !parser->is_relaxed;
    }
    argument->base = PROBE_NO_REGISTER;
    return parser->is_relocated && argument->index == PROBE_NO_REGISTER;
}

static bool starts_with_size(const char *text)
{
    text += text[0] == '-';
    const size_t digits = strspn(text, G_CSET_DIGITS);
    return digits != 0 && text[digits + (text[digits] == 'f')] == '@';
}

/* `4@` or `-4@`; `4f@` is a float and `8f@` a double. The oldest notes have none. */
static bool take_size(struct parser *parser, struct probe_argument *argument)
{
    if (!starts_with_size(parser->at)) {
        argument->size = 0;
        return true;
    }
    const bool is_signed = take(parser, '-');
    uint64_t size = 0;
    if (!take_number(parser, &size) || (size != 1 && size != 2 && size != 4 && size != 8)) {
        return false;
    }
    argument->size = (uint8_t)size;
    argument->is_float = take(parser, 'f');
    argument->is_signed = is_signed && !argument->is_float;
    return take(parser, '@') && (!argument->is_float || size >= sizeof(float));
}

static bool take_operand(struct parser *parser, struct probe_argument *argument)
{
    struct register_name name;
    if (take(parser, '$')) {
        argument->form = PROBE_ARG_CONSTANT;
        /* Only code that is not position-independent has a symbol here, so the address needs no bias. */
        return take_sum(parser, &argument->value);
    }
    argument->segment = take_word(parser, "%fs:")   ? PROBE_SEGMENT_FS
                        : take_word(parser, "%gs:") ? PROBE_SEGMENT_GS
                                                    : PROBE_NO_SEGMENT;
    if (argument->segment != PROBE_NO_SEGMENT || *parser->at != '%') {
        return take_memory(parser, argument);
    }
    if (take_word(parser, "%xmm")) {
        uint64_t number = 0;
        argument->form = PROBE_ARG_VECTOR;
        const bool exists = take_number(parser, &number) && number < REGISTER_COUNT;
        argument->base = (uint8_t)number;
        return exists;
    }
    if (!take_register(parser, &name) || name.number == REGISTER_RIP) {
        return false;
    }
    argument->form = PROBE_ARG_REGISTER;
    argument->base = name.number;
    argument->shift = name.shift;
    argument->size = argument->size == 0 ? name.size : MIN(argument->size, name.size);
    return !argument->is_float || argument->size >= sizeof(float);
}

/* Spaces separate arguments, except within brackets and in Intel's syntax, where the next size starts the next one. */
static char *take_argument_text(const char **text, bool is_intel)
{
    GString *word = g_string_new(NULL);
    bool goes_on = true;
    while (goes_on) {
        const size_t length = strcspn(*text, SPACES);
        g_string_append_len(word, *text, (gssize)length);
        *text += length + strspn(*text + length, SPACES);
        const char *bracket = strrchr(word->str, '(');
        goes_on = **text != '\0' && !starts_with_size(*text) &&
                  (is_intel || (bracket != NULL && strchr(bracket, ')') == NULL));
    }
    return g_string_free(word, FALSE);
}

void probe_arguments_parse(const char *text, probe_symbol_lookup *lookup, void *context,
                           struct probe_arguments *arguments)
{
    static const struct probe_argument unknown = {.size = 8, .base = PROBE_NO_REGISTER, .index = PROBE_NO_REGISTER};
    *arguments = (struct probe_arguments){.understood = true};
    const bool is_intel =
        strchr(text, '[') != NULL || strstr(text, "PTR ") != NULL || strcasestr(text, "@offset ") != NULL;
    for (text += strspn(text, SPACES); *text != '\0';) {
        g_autofree char *word = take_argument_text(&text, is_intel);
        if (arguments->count == PLAN_MAX_PROBE_ARGS) {
            arguments->understood = false;
            return;
        }
        struct parser parser = {.at = word, .lookup = lookup, .context = context};
        struct probe_argument argument = unknown;
        if (is_intel || !take_size(&parser, &argument) || !take_operand(&parser, &argument) || *parser.at != '\0') {
            argument = unknown;
            arguments->understood = false;
        }
        argument.size = argument.size == 0 ? unknown.size : argument.size;
        arguments->list[arguments->count++] = argument;
    }
}
