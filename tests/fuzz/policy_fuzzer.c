/* Any input parses or gets an error with a line number, and any name is written so that it reads back the same. */
#include "analysis/policy.h"
#include "target.h"

#include <string.h>

static void read_back(const char *name)
{
    g_autoptr(GString) text = g_string_new("write ");
    policy_append_target(text, name);
    policy_append_function(g_string_append(text, ": "), name);
    g_autoptr(GPtrArray) rules = policy_parse(text->str, text->len, NULL);
    g_assert(rules != NULL && rules->len == 1);
    const struct policy_rule *rule = rules->pdata[0];
    g_assert(strcmp(rule->target, name) == 0 && rule->patterns->len == 1);
    const struct policy_pattern *pattern = rule->patterns->pdata[0];
    g_assert(pattern->place == NULL && policy_pattern_names(pattern, name));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) rules = policy_parse((const char *)data, size, &error);
    g_assert(rules != NULL ? error == NULL : g_str_has_prefix(error->message, "line "));
    for (unsigned i = 0; rules != NULL && i < rules->len; i++) {
        const struct policy_rule *rule = rules->pdata[i];
        for (unsigned j = 0; j < rule->patterns->len; j++) {
            policy_pattern_names(rule->patterns->pdata[j], "ns::reload_all");
        }
    }
    g_autofree char *name = g_strndup((const char *)data, size);
    read_back(name);
    return 0;
}
