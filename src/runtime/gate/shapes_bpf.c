/* bpf. Its one struct has a layout for each command, and holds pointers to keys, values, programs and names. */
#include "kernel/constants.h"
#include "runtime/arch/sys.h"
#include "runtime/gate/shapes_forms.h"
#include "runtime/guard/program_memory.h"

#include <errno.h>
#include <linux/bpf.h>
#include <linux/limits.h>

/* The start of union bpf_attr, for the commands that are described here. */
union attributes {
    struct {
        uint32_t map;
        uint64_t key, value, flags;
    } element;
    struct {
        uint32_t type, count;
        uint64_t instructions, license;
        uint32_t log_level, log_size;
        uint64_t log;
    } program;
    uint64_t path;
};

#define SAME_PLACE(ours, theirs)                                                                                       \
    _Static_assert(offsetof(union attributes, ours) == offsetof(union bpf_attr, theirs), #theirs)
SAME_PLACE(element.key, key);
SAME_PLACE(element.value, value);
SAME_PLACE(element.flags, flags);
SAME_PLACE(program.count, insn_cnt);
SAME_PLACE(program.instructions, insns);
SAME_PLACE(program.license, license);
SAME_PLACE(program.log, log_buf);

/* The start of struct bpf_map_info. */
struct map {
    uint32_t type, id, key_size, value_size;
};

enum { LICENSE_LENGTH = 127 };

/* All zeros if the descriptor is no map's. */
static struct map describe_map(uint32_t descriptor)
{
    struct map map = {0};
    const struct {
        uint32_t descriptor, size;
        struct map *map;
    } question = {descriptor, sizeof map, &map};
    /* The query also succeeds for a BPF program, whose hash lies where a map has its sizes. */
    const bool is_map = SYS(bpf, BPF_OBJ_GET_INFO_BY_FD, &question, sizeof question) == 0 && map.key_size <= UINT16_MAX;
    return is_map ? map : (struct map){0};
}

/* These have a value for each processor that the machine could have. */
static bool is_per_processor(uint32_t type)
{
    return type == BPF_MAP_TYPE_PERCPU_HASH || type == BPF_MAP_TYPE_PERCPU_ARRAY ||
           type == BPF_MAP_TYPE_LRU_PERCPU_HASH || type == BPF_MAP_TYPE_PERCPU_CGROUP_STORAGE;
}

static void walk_element(struct shape_walk *walk, int command, const union attributes *attributes)
{
    enum { MOST_PROCESSORS = 8192 };
    const struct map map = describe_map(attributes->element.map);
    const uintptr_t value = attributes->element.value;
    const bool is_update = command == BPF_MAP_UPDATE_ELEM;
    const bool is_refused = !walk_succeeds(walk) && (walk->call->result == -EPERM || walk->call->result == -EBADF);
    if (map.type == BPF_MAP_TYPE_UNSPEC && !is_refused) {
        walk_unknown(walk, attributes->element.key, 0);
        walk_unknown(walk, value, 0);
    }
    if (is_refused)
        return;
    walk_follow(walk, walk->start + offsetof(union attributes, element.key));
    walk_span(walk, attributes->element.key, map.key_size, SPAN_READ);
    walk_follow(walk, walk->start + offsetof(union attributes, element.value));
    if (command == BPF_MAP_GET_NEXT_KEY)
        walk_output(walk, value, map.key_size);
    else if (command == BPF_MAP_DELETE_ELEM)
        return;
    else if (is_per_processor(map.type) && is_update)
        walk_undescribed(walk, value, (map.value_size + sizeof(uint64_t)) * MOST_PROCESSORS, SPAN_MAY_READ);
    else if (is_per_processor(map.type))
        walk->knowledge = CALL_WRITES_FREELY;
    else if (is_update || map.type == KERNEL_BPF_MAP_TYPE_BLOOM_FILTER)
        walk_span(walk, value, map.value_size, SPAN_READ);
    else
        walk_output(walk, value, map.value_size);
}

/* The verifier's log is compared, and the tables of debugging information that may follow are left unknown. */
static void walk_program(struct shape_walk *walk, const union attributes *attributes, uint32_t size)
{
    const uintptr_t license = attributes->program.license;
    const size_t known = offsetof(union bpf_attr, prog_btf_fd);
    walk_input(walk, attributes->program.instructions, attributes->program.count * sizeof(struct bpf_insn));
    walk_input(walk, license, license != 0 ? program_string_size(license, LICENSE_LENGTH) : 0);
    walk_undescribed(walk, walk->start + known, size > known ? size - known : 0, SPAN_MAY_POINT);
    walk->knowledge = CALL_WRITES_FREELY;
}

void walk_bpf(struct shape_walk *walk)
{
    const int command = (int)walk->call->args[0];
    const uint32_t size = (uint32_t)walk->call->args[2];
    union attributes attributes = {.program = {0}};
    if (walk->start == 0 || size > PAGE_BYTES)
        return;
    program_read(&attributes, walk->start, min_u64(size, sizeof attributes));
    switch (command) {
    case BPF_MAP_LOOKUP_ELEM:
    case BPF_MAP_UPDATE_ELEM:
    case BPF_MAP_DELETE_ELEM:
    case BPF_MAP_GET_NEXT_KEY:
    case BPF_MAP_LOOKUP_AND_DELETE_ELEM:
        walk_element(walk, command, &attributes);
        break;
    case BPF_PROG_LOAD:
        walk_program(walk, &attributes, size);
        break;
    case BPF_OBJ_PIN:
    case BPF_OBJ_GET:
        walk_follow(walk, walk->start);
        walk_input(walk, attributes.path, attributes.path != 0 ? program_string_size(attributes.path, PATH_MAX) : 0);
        break;
    default:
        /* A flag in the command's upper half brings a second struct. */
        if (command > UINT16_MAX)
            walk_unknown(walk, walk->call->args[3], 0);
        walk_undescribed(walk, walk->start, size, SPAN_MAY_POINT);
        walk->knowledge = CALL_WRITES_FREELY;
        break;
    }
}
