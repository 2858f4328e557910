/* The kernel's structures that some systems' headers lack, that grow with the version, or that libc defines otherwise.
 */
#ifndef ICHNAEA_KERNEL_STRUCTS_H
#define ICHNAEA_KERNEL_STRUCTS_H

#include <stdint.h>

struct kernel_clone_args {
    uint64_t flags, pidfd, child_tid, parent_tid, exit_signal, stack, stack_size, tls;
    uint64_t set_tid, set_tid_size;
};

struct kernel_futex_waitv {
    uint64_t val, uaddr;
    uint32_t flags, reserved;
};

struct kernel_pm_scan_arg {
    uint64_t size, flags, start, end, walk_end, vec, vec_len, max_pages;
    uint64_t category_inverted, category_mask, category_anyof_mask, return_mask;
};

struct kernel_procmap_query {
    uint64_t size, query_flags, address;
    uint64_t start, end, flags, page_size, file_offset, inode;
    uint32_t major, minor, name_size, build_id_size;
    uint64_t name, build_id;
};

struct kernel_ptrace_rseq_configuration {
    uint64_t rseq_abi_pointer;
    uint32_t rseq_abi_size, signature, flags, pad;
};

struct kernel_ptrace_sud_config {
    uint64_t mode, selector, offset, len;
};

/* Of these, only the size matters. */
typedef uint8_t kernel_delegation[8];
typedef uint8_t kernel_in6_ifreq[24];
typedef uint8_t kernel_io_uring_params[120];
typedef uint8_t kernel_landlock_net_port_attr[16];
typedef uint8_t kernel_landlock_path_beneath_attr[12];
typedef uint8_t kernel_lsm_ctx[32];
typedef uint8_t kernel_page_region[24];
typedef uint8_t kernel_serial_rs485[32];
typedef uint8_t kernel_sigaction[32];
typedef uint8_t kernel_siginfo[48]; /* what the kernel reads of a siginfo_t */
typedef uint8_t kernel_sigset[8];
typedef uint8_t kernel_statx[256];
typedef uint8_t kernel_termio[18];
typedef uint8_t kernel_termios[36];
typedef uint8_t kernel_ustat[32];

#endif
