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

/* Numbers and at most one symbol, added and subtracted: `-8`, `table+16`, `16+table`. */
static bool take_sum(struct parser *parser, int64_t *value, bool *has_symbol)
{
    uint64_t sum = 0;
    do {
        const bool negative = take(parser, '-');
        uint64_t term = 0;
        if (!take_number(parser, &term)) {
            g_autofree char *name =
                g_strndup(parser->at, strspn(parser->at, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.$"));
            parser->at += strlen(name);
            if (negative || *has_symbol || name[0] == '\0' || !parser->lookup(name, parser->context, &term)) {
                return false;
            }
            *has_symbol = true;
        }
        sum += negative ? -term : term;
    } while (take(parser, '+') || *parser->at == '-');
    *value = (int64_t)sum;
    return true;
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
    bool has_symbol = false;
    if ((*parser->at != '(' && !take_sum(parser, &argument->value, &has_symbol)) ||
        (take(parser, '(') && !take_registers(parser, argument))) {
        return false;
    }
    argument->form = has_symbol ? PROBE_ARG_SYMBOL : PROBE_ARG_MEMORY;
    if (argument->base != REGISTER_RIP) {
        return true;
    }
    argument->base = PROBE_NO_REGISTER;
    return has_symbol && argument->index == PROBE_NO_REGISTER;
}

/* `4@` or `-4@`; `8f@` is a floating-point number, of which the bits are kept. The oldest notes have none. */
static bool take_size(struct parser *parser, struct probe_argument *argument)
{
    if (strchr(parser->at, '@') == NULL) {
        argument->size = 0;
        return true;
    }
    const bool is_signed = take(parser, '-');
    uint64_t size = 0;
    if (!take_number(parser, &size) || (size != 1 && size != 2 && size != 4 && size != 8)) {
        return false;
    }
    argument->size = (uint8_t)size;
    argument->is_signed = !take(parser, 'f') && is_signed;
    return take(parser, '@');
}

static bool take_operand(struct parser *parser, struct probe_argument *argument)
{
    struct register_name name;
    if (take(parser, '$')) {
        bool has_symbol = false;
        argument->form = PROBE_ARG_CONSTANT;
        /* Only code that is not position-independent has a symbol here, so the address needs no bias. */
        return take_sum(parser, &argument->value, &has_symbol);
    }
    if (*parser->at != '%') {
        return take_memory(parser, argument);
    }
    if (!take_register(parser, &name) || name.number == REGISTER_RIP) {
        return false;
    }
    argument->form = PROBE_ARG_REGISTER;
    argument->base = name.number;
    argument->shift = name.shift;
    argument->size = argument->size == 0 ? name.size : MIN(argument->size, name.size);
    return true;
}

void probe_arguments_parse(const char *text, probe_symbol_lookup *lookup, void *context,
                           struct probe_arguments *arguments)
{
    static const struct probe_argument unknown = {.size = 8, .base = PROBE_NO_REGISTER, .index = PROBE_NO_REGISTER};
    *arguments = (struct probe_arguments){.understood = true};
    for (text += strspn(text, SPACES); *text != '\0'; text += strspn(text, SPACES)) {
        g_autofree char *word = g_strndup(text, strcspn(text, SPACES));
        text += strlen(word);
        if (arguments->count == PLAN_MAX_PROBE_ARGS) {
            arguments->understood = false;
            return;
        }
        struct parser parser = {word, lookup, context};
        struct probe_argument argument = unknown;
        if (!take_size(&parser, &argument) || !take_operand(&parser, &argument) || *parser.at != '\0') {
            argument = unknown;
            arguments->understood = false;
        }
        argument.size = argument.size == 0 ? unknown.size : argument.size;
        arguments->list[arguments->count++] = argument;
    }
}
