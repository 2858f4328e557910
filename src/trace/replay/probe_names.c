#include "trace/replay/probe_names.h"

#include "base/wildcard.h"

/* The first match counts. */
static const struct {
    const char *probes;
    const char *parameters;
} known_probes[] = {
    {"libc:memory_sbrk_more", "old_break bytes"},
    {"libc:memory_sbrk_less", "new_break bytes"},
    {"libc:memory_heap_*", "heap size"},
    {"libc:memory_malloc_retry", "bytes"},
    {"libc:memory_calloc_retry", "bytes"},
    {"libc:memory_realloc_retry", "bytes block"},
    {"libc:memory_memalign_retry", "bytes alignment"},
    {"libc:memory_arena_retry", "bytes arena"},
    {"libc:memory_arena_new", "arena size"},
    {"libc:memory_arena_reuse", "arena avoided_arena"},
    {"libc:memory_arena_reuse_wait", "mutex arena avoided_arena"},
    {"libc:memory_arena_reuse_free_list", "arena"},
    {"libc:memory_mallopt", "parameter value"},
    {"libc:memory_mallopt_free_dyn_thresholds", "mmap_threshold trim_threshold"},
    {"libc:memory_mallopt_trim_threshold", "value previous fixed_thresholds"},
    {"libc:memory_mallopt_top_pad", "value previous fixed_thresholds"},
    {"libc:memory_mallopt_mmap_*", "value previous fixed_thresholds"},
    {"libc:memory_mallopt_*", "value previous"},
    {"libc:memory_tunable_*", "value previous"},
    {"libc:memory_tcache_double_free", "block bin"},
    {"*:setjmp", "jmp_buf save_mask target"},
    {"*:longjmp", "jmp_buf value target"},
    {"*:longjmp_target", "jmp_buf value target"},
    {"libstdcxx:throw", "exception type_info"},
    {"libstdcxx:rethrow", "exception type_info"},
    {"libstdcxx:catch", "exception type_info"},
};

void probe_name_parameters(struct point *point, struct arena *arena)
{
    if (!g_str_has_prefix(point->name, "libc:") && !g_str_has_prefix(point->name, "rtld:") &&
        !g_str_has_prefix(point->name, "libstdcxx:")) {
        return;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(known_probes) && point->parameters == NULL; i++) {
        if (wildcard_matches(known_probes[i].probes, point->name)) {
            g_auto(GStrv) names = g_strsplit(known_probes[i].parameters, " ", -1);
            point->parameter_count = g_strv_length(names);
            struct parameter *parameters = ARENA_NEW(arena, struct parameter, point->parameter_count);
            for (uint32_t j = 0; j < point->parameter_count; j++) {
                parameters[j].name = arena_string(arena, names[j]);
            }
            point->parameters = parameters;
        }
    }
}
