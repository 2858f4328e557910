/* Asserts what this folder states against the system's headers, wherever they have it. It yields no code. */
#include "kernel/constants.h"
#include "kernel/structs.h"

#include <stddef.h>

/* Each name stands for our own value until one of the headers below defines it as a macro. */
enum {
#define SYSCALL(number, name, ...) __NR_##name = (number),
#include "format/syscalls.def"
#undef SYSCALL
#define CONSTANT(name, value) name = (value),
#define ENUMERATOR(name, value)
#include "kernel/constants.def"
#undef CONSTANT
};

#include <asm/prctl.h>
#include <asm/signal.h>
#include <asm/socket.h>
#include <asm/termios.h>
#include <asm/unistd.h>
#include <linux/bpf.h>
#include <linux/eventpoll.h>
#include <linux/fcntl.h>
#include <linux/fs.h>
#include <linux/futex.h>
#include <linux/io_uring.h>
#include <linux/ipv6.h>
#include <linux/kvm.h>
#include <linux/mman.h>
#include <linux/nsfs.h>
#include <linux/perf_event.h>
#include <linux/prctl.h>
#include <linux/ptrace.h>
#include <linux/sched.h>
#include <linux/serial.h>
#include <linux/stat.h>
#include <linux/tcp.h>
#include <linux/userfaultfd.h>
#include <linux/version.h>

#define SINCE(major, minor) (LINUX_VERSION_CODE >= KERNEL_VERSION(major, minor, 0))
#if SINCE(6, 11)
#include <linux/ext4.h>
#include <linux/lsm.h>
#include <linux/pidfd.h>
#endif

#define SAME_VALUE(name) _Static_assert((long)(name) == (long)KERNEL_##name, #name)
#define SYSCALL(number, name, ...) _Static_assert(__NR_##name == (number), #name);
#include "format/syscalls.def"
#define CONSTANT(name, value) _Static_assert((long)(name) == (long)(value), #name);
#include "kernel/constants.def"

#define SAME_SIZE(ours, name) _Static_assert(sizeof(ours) == sizeof(struct name), #name)
#define SAME_PLACE(name, ours, theirs)                                                                                 \
    _Static_assert(offsetof(struct kernel_##name, ours) == offsetof(struct name, theirs), #name "." #theirs)
#define SAME_MEMBER(name, member) SAME_PLACE(name, member, member)

SAME_SIZE(kernel_in6_ifreq, in6_ifreq);
SAME_SIZE(kernel_io_uring_params, io_uring_params);
SAME_SIZE(kernel_serial_rs485, serial_rs485);
SAME_SIZE(kernel_statx, statx);
SAME_SIZE(kernel_sigaction, sigaction);
SAME_SIZE(kernel_termio, termio);
SAME_SIZE(kernel_termios, termios);
_Static_assert(sizeof(kernel_sigset) == sizeof(sigset_t), "sigset_t");

_Static_assert(sizeof(struct kernel_clone_args) == CLONE_ARGS_SIZE_VER1, "clone_args");
SAME_MEMBER(clone_args, pidfd);
SAME_MEMBER(clone_args, child_tid);
SAME_MEMBER(clone_args, parent_tid);
SAME_MEMBER(clone_args, stack);
SAME_MEMBER(clone_args, stack_size);
SAME_MEMBER(clone_args, set_tid);
SAME_MEMBER(clone_args, set_tid_size);

#if SINCE(5, 13)
#include <linux/landlock.h>
SAME_VALUE(LANDLOCK_RULE_PATH_BENEATH);
SAME_SIZE(kernel_landlock_path_beneath_attr, landlock_path_beneath_attr);
SAME_SIZE(struct kernel_ptrace_rseq_configuration, ptrace_rseq_configuration);
SAME_MEMBER(ptrace_rseq_configuration, rseq_abi_pointer);
#endif

#if SINCE(5, 16)
SAME_VALUE(BPF_MAP_TYPE_BLOOM_FILTER);
SAME_SIZE(struct kernel_futex_waitv, futex_waitv);
SAME_MEMBER(futex_waitv, uaddr);
SAME_MEMBER(futex_waitv, flags);
#endif

#if SINCE(6, 0)
SAME_VALUE(PERF_FORMAT_LOST);
#endif

#if SINCE(6, 4)
SAME_SIZE(struct kernel_ptrace_sud_config, ptrace_sud_config);
SAME_MEMBER(ptrace_sud_config, mode);
#endif

#if SINCE(6, 7)
SAME_VALUE(LANDLOCK_RULE_NET_PORT);
SAME_SIZE(kernel_landlock_net_port_attr, landlock_net_port_attr);
SAME_SIZE(kernel_page_region, page_region);
SAME_SIZE(struct kernel_pm_scan_arg, pm_scan_arg);
SAME_MEMBER(pm_scan_arg, walk_end);
SAME_MEMBER(pm_scan_arg, vec);
SAME_MEMBER(pm_scan_arg, vec_len);
#endif

#if SINCE(6, 11)
SAME_SIZE(kernel_lsm_ctx, lsm_ctx);
SAME_SIZE(struct kernel_procmap_query, procmap_query);
SAME_PLACE(procmap_query, address, query_addr);
SAME_PLACE(procmap_query, start, vma_start);
SAME_PLACE(procmap_query, end, vma_end);
SAME_PLACE(procmap_query, flags, vma_flags);
SAME_PLACE(procmap_query, file_offset, vma_offset);
SAME_PLACE(procmap_query, major, dev_major);
SAME_PLACE(procmap_query, minor, dev_minor);
SAME_PLACE(procmap_query, name, vma_name_addr);
SAME_PLACE(procmap_query, build_id, build_id_addr);
SAME_MEMBER(procmap_query, inode);
#endif

#if SINCE(6, 19)
SAME_SIZE(kernel_delegation, delegation);
#endif
