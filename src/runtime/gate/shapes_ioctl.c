/*
 * ioctl. A newer request's number encodes the size and the direction of its argument, but no code holds a driver to
 * that: some numbers have the wrong direction or size, and some arguments point to more memory or head an array.
 */
#include "kernel/constants.h"
#include "runtime/arch/sys.h"
#include "runtime/gate/reach.h"
#include "runtime/gate/shapes_requests.h"
#include "runtime/guard/program_memory.h"

#include <linux/blkpg.h>
#include <linux/btrfs.h>
#include <linux/fiemap.h>
#include <linux/filter.h>
#include <linux/fs.h>
#include <linux/fscrypt.h>
#include <linux/fsmap.h>
#include <linux/fuse.h>
#include <linux/hdreg.h>
#include <linux/if_tun.h>
#include <linux/kd.h>
#include <linux/loop.h>
#include <linux/nsfs.h>
#include <linux/perf_event.h>
#include <linux/random.h>
#include <linux/rtc.h>
#include <linux/seccomp.h>
#include <linux/serial.h>
#include <linux/sockios.h>
#include <linux/usbdevice_fs.h>
#include <linux/userfaultfd.h>
#include <linux/vt.h>
#include <linux/watchdog.h>
#include <net/if.h>
#include <net/if_arp.h>
#include <sys/ioctl.h>

/* In older kernels, this one needs the socket types from above. */
#include <linux/vm_sockets.h>

/* The size and direction in the request's number are right, and the argument points to nothing more. */
#define AS_ENCODED SHAPE(AS_ENCODED, .pointer = 2, .count = 1)
/* The kernel only reads the argument, whatever direction the number gives. */
#define ONLY_READ(number) REQUEST(number, IN(2, char[_IOC_SIZE(number)]))
#define ONLY_WRITTEN(number) REQUEST(number, OUT(2, char[_IOC_SIZE(number)]))

#define INTERFACE_QUERY(number) REQUEST(number, IN_OUT(2, struct ifreq))
#define OF(type, member) MEMBER(2, struct type, member)
#define AT(type, member) PAST(2, offsetof(struct type, member))
/* These read up to the member in which they say how much they did, and write that even when they fail. */
#define USERFAULT_FILL(size)                                                                                           \
    IN(2, char[(size) - sizeof(int64_t)]), OUT_IF(VALID, PAST(2, (size) - sizeof(int64_t)), int64_t)

const struct request ioctl_requests[] = {
    /* Any file, and terminals. */
    REQUEST(TCGETS, OUT(2, kernel_termios)),
    REQUEST(KERNEL_TCGETS2, AS_ENCODED),
    REQUEST(FIONREAD, OUT(2, int)),
    REQUEST(FIONBIO, IN(2, int)),
    REQUESTS(FIONCLEX, FIOCLEX, NO_MEMORY),
    REQUEST(FIOASYNC, IN(2, int)),
    REQUEST(FIOQSIZE, OUT(2, off_t)),
    REQUESTS(TCSETS, TCSETSF, IN(2, kernel_termios)),
    REQUESTS(KERNEL_TCSETS2, KERNEL_TCSETSF2, AS_ENCODED),
    REQUEST(KERNEL_TCGETA, OUT(2, kernel_termio)),
    REQUESTS(KERNEL_TCSETA, KERNEL_TCSETAF, IN(2, kernel_termio)),
    REQUESTS(TCSBRK, TIOCSCTTY, NO_MEMORY),
    REQUEST(TIOCGPGRP, OUT(2, pid_t)),
    REQUEST(TIOCSPGRP, IN(2, pid_t)),
    REQUEST(TIOCOUTQ, OUT(2, int)),
    REQUEST(TIOCSTI, IN_IF(PERMITTED, 2, char)),
    REQUEST(TIOCGWINSZ, OUT(2, struct winsize)),
    REQUEST(TIOCSWINSZ, IN(2, struct winsize)),
    REQUEST(TIOCMGET, OUT(2, int)),
    REQUESTS(TIOCMBIS, TIOCMSET, IN(2, int)),
    REQUEST(TIOCGSOFTCAR, OUT(2, int)),
    REQUEST(TIOCSSOFTCAR, IN(2, int)),
    REQUEST(TIOCCONS, NO_MEMORY),
    REQUEST(TIOCGSERIAL, OUT(2, struct serial_struct)),
    REQUEST(TIOCSSERIAL, IN(2, struct serial_struct)),
    REQUEST(TIOCPKT, IN(2, int)),
    REQUEST(TIOCNOTTY, NO_MEMORY),
    REQUEST(TIOCSETD, IN(2, int)),
    REQUEST(TIOCGETD, OUT(2, int)),
    REQUESTS(TCSBRKP, TIOCCBRK, NO_MEMORY),
    REQUEST(TIOCGSID, OUT(2, pid_t)),
    REQUEST(TIOCGRS485, OUT(2, kernel_serial_rs485)),
    REQUEST(TIOCSRS485, IN_OUT(2, kernel_serial_rs485)),
    REQUEST(TIOCVHANGUP, NO_MEMORY),
    REQUEST(TIOCGPTPEER, NO_MEMORY),
    REQUEST(TIOCSIG, NO_MEMORY),
    REQUESTS(TIOCGPTN, TIOCGDEV, AS_ENCODED),
    REQUESTS(TIOCGPKT, TIOCGEXCL, AS_ENCODED),
    REQUEST(TIOCSPTLCK, AS_ENCODED),
    REQUEST(TIOCGLCKTRMIOS, OUT(2, kernel_termios)),
    REQUEST(TIOCSLCKTRMIOS, IN_IF(PERMITTED, 2, kernel_termios)),
    REQUEST(TIOCSERGETLSR, OUT(2, int)),
    REQUEST(TIOCMIWAIT, NO_MEMORY),
    REQUEST(TIOCGICOUNT, OUT(2, struct serial_icounter_struct)),
    REQUEST(KDGETLED, OUT(2, char)),
    REQUEST(KDGKBTYPE, OUT(2, char)),
    REQUEST(KDGETMODE, OUT(2, int)),
    REQUEST(KDGKBMODE, OUT(2, int)),
    REQUEST(VT_OPENQRY, OUT(2, int)),
    REQUEST(VT_GETMODE, OUT(2, struct vt_mode)),
    REQUEST(VT_SETMODE, IN_IF(PERMITTED, 2, struct vt_mode)),
    REQUEST(VT_GETSTATE, OUT(AT(vt_stat, v_active), short), OUT(AT(vt_stat, v_state), short)),

    /* Sockets and network interfaces. */
    REQUESTS(FIOSETOWN, SIOCSPGRP, IN(2, int)),
    REQUESTS(FIOGETOWN, SIOCATMARK, OUT(2, int)),
    REQUESTS(SIOCGSTAMP, SIOCGSTAMPNS, OUT(2, struct timespec)),
    REQUESTS(SIOCGSTAMP_NEW, SIOCGSTAMPNS_NEW, AS_ENCODED),
    REQUEST(SIOCOUTQNSD, OUT(2, int)),
    REQUEST(SIOCGSKNS, NO_MEMORY),
    REQUEST(SIOCGIFCONF, IN(2, struct ifconf),
            OUT_COUNTED(OF(ifconf, ifc_buf), OF(ifconf, ifc_len), OF(ifconf, ifc_len), char), OUT(2, int)),
    INTERFACE_QUERY(SIOCGIFNAME),
    INTERFACE_QUERY(SIOCGIFFLAGS),
    INTERFACE_QUERY(SIOCGIFADDR),
    INTERFACE_QUERY(SIOCGIFDSTADDR),
    INTERFACE_QUERY(SIOCGIFBRDADDR),
    INTERFACE_QUERY(SIOCGIFNETMASK),
    INTERFACE_QUERY(SIOCGIFMETRIC),
    INTERFACE_QUERY(SIOCGIFMTU),
    INTERFACE_QUERY(SIOCGIFHWADDR),
    INTERFACE_QUERY(SIOCGIFINDEX),
    INTERFACE_QUERY(SIOCGIFTXQLEN),
    INTERFACE_QUERY(SIOCGIFMAP),
    INTERFACE_QUERY(SIOCSIFNAME),
    REQUEST(SIOCSIFADDR, SPECIAL(INTERFACE_ADDRESS, 2)),
    REQUEST(SIOCSIFDSTADDR, SPECIAL(INTERFACE_ADDRESS, 2)),
    REQUEST(SIOCDIFADDR, SPECIAL(INTERFACE_ADDRESS, 2)),
    REQUESTS(SIOCSIFFLAGS, SIOCSIFHWADDR, IN(2, struct ifreq)),
    REQUESTS(SIOCADDMULTI, SIOCDELMULTI, IN(2, struct ifreq)),
    REQUEST(SIOCSIFTXQLEN, IN(2, struct ifreq)),
    REQUEST(SIOCETHTOOL, IN_OUT(2, struct ifreq), UNKNOWN_FLAT(OF(ifreq, ifr_data))),
    REQUESTS(SIOCDEVPRIVATE, SIOCDEVPRIVATE + 15, IN(2, struct ifreq), UNKNOWN(OF(ifreq, ifr_data))),
    REQUEST(SIOCGARP, IN_OUT(2, struct arpreq)),
    REQUEST(IOCTL_VM_SOCKETS_GET_LOCAL_CID, OUT(2, uint32_t)),

    INTERFACE_QUERY(TUNSETIFF),
    REQUEST(TUNGETIFF, OUT(2, struct ifreq)),
    REQUEST(TUNSETQUEUE, IN(2, struct ifreq)),
    REQUESTS(TUNSETNOCSUM, TUNSETGROUP, NO_MEMORY),
    REQUEST(TUNSETOFFLOAD, NO_MEMORY),
    REQUEST(TUNDETACHFILTER, NO_MEMORY),
    REQUEST(TUNATTACHFILTER, FILTER_PROGRAM(2)),
    REQUEST(TUNSETTXFILTER, IN(2, struct tun_filter), IN_ARRAY(AT(tun_filter, addr), OF(tun_filter, count), char[6])),
    ONLY_READ(TUNSETSTEERINGEBPF),
    ONLY_READ(TUNSETFILTEREBPF),
    REQUEST(TUNGETFEATURES, AS_ENCODED),
    REQUEST(TUNGETSNDBUF, AS_ENCODED),
    REQUEST(TUNSETSNDBUF, AS_ENCODED),
    REQUEST(TUNGETVNETHDRSZ, AS_ENCODED),
    REQUEST(TUNSETVNETHDRSZ, AS_ENCODED),
    REQUEST(TUNSETCARRIER, AS_ENCODED),
    REQUEST(TUNGETFILTER, AS_ENCODED),
    REQUEST(TUNGETVNETLE, AS_ENCODED),

    /* File systems. */
    REQUEST(FIBMAP, IN_IF(PERMITTED, 2, int), OUT(2, int)),
    REQUEST(FIGETBSZ, OUT(2, int)),
    REQUESTS(FIFREEZE, FITHAW, NO_MEMORY),
    REQUEST(FITRIM, AS_ENCODED),
    REQUEST(FICLONE, NO_MEMORY),
    REQUEST(FICLONERANGE, AS_ENCODED),
    REQUEST(FIDEDUPERANGE, IN_OUT(2, struct file_dedupe_range),
            IN_ARRAY(AT(file_dedupe_range, info), OF(file_dedupe_range, dest_count), struct file_dedupe_range_info),
            OUT_ARRAY(AT(file_dedupe_range, info), OF(file_dedupe_range, dest_count), struct file_dedupe_range_info)),
    REQUEST(FS_IOC_GETFLAGS, OUT(2, int)),
    REQUEST(FS_IOC_SETFLAGS, IN(2, int)),
    REQUEST(FS_IOC_GETVERSION, OUT(2, int)),
    REQUEST(FS_IOC_SETVERSION, IN_IF(PERMITTED, 2, int)),
    REQUEST(FS_IOC_FSGETXATTR, AS_ENCODED),
    REQUEST(FS_IOC_FSSETXATTR, AS_ENCODED),
    REQUEST(KERNEL_FS_IOC_GETFSUUID, AS_ENCODED),
    REQUEST(KERNEL_FS_IOC_GETFSSYSFSPATH, AS_ENCODED),
    REQUEST(FS_IOC_GETFSLABEL, COMPARED), /* each file system has its own length */
    REQUEST(FS_IOC_SETFSLABEL, UNKNOWN(2)),
    REQUEST(FS_IOC_FIEMAP, IN_IF(SUPPORTED, 2, struct fiemap),
            OUT_COUNTED(AT(fiemap, fm_extents), OF(fiemap, fm_extent_count), OF(fiemap, fm_mapped_extents),
                        struct fiemap_extent),
            OUT_IF(SUPPORTED, 2, struct fiemap)),
    REQUEST(FS_IOC_GETFSMAP, IN(2, struct fsmap_head),
            OUT_COUNTED(AT(fsmap_head, fmh_recs), OF(fsmap_head, fmh_count), OF(fsmap_head, fmh_entries), struct fsmap),
            OUT(2, struct fsmap_head)),
    REQUEST(FS_IOC_SET_ENCRYPTION_POLICY, BY_REQUEST(FIELD(2, 0, uint8_t), ENCRYPTION_POLICY)),
    ONLY_WRITTEN(FS_IOC_GET_ENCRYPTION_POLICY),
    ONLY_WRITTEN(FS_IOC_GET_ENCRYPTION_PWSALT),
    ONLY_READ(KERNEL_FS_IOC_SHUTDOWN),
    ONLY_READ(FUSE_DEV_IOC_CLONE),
    ONLY_READ(BTRFS_IOC_QUOTA_CTL),
    ONLY_READ(BTRFS_IOC_QGROUP_LIMIT),
    REQUEST(BTRFS_IOC_FS_INFO, IN_OUT(2, struct btrfs_ioctl_fs_info_args)),
    ONLY_WRITTEN(KERNEL_EXT4_IOC_GETSTATE),

    /* Block devices. */
    REQUEST(BLKROSET, IN_IF(PERMITTED, 2, int)),
    REQUEST(BLKROGET, OUT(2, int)),
    REQUEST(BLKRRPART, NO_MEMORY),
    REQUEST(BLKGETSIZE, OUT(2, unsigned long)),
    REQUESTS(BLKFLSBUF, BLKRASET, NO_MEMORY),
    REQUEST(BLKRAGET, OUT(2, long)),
    REQUEST(BLKFRAGET, OUT(2, long)),
    REQUEST(BLKSECTGET, OUT(2, short)),
    REQUEST(BLKSSZGET, OUT(2, int)),
    REQUEST(BLKPG, IN(2, struct blkpg_ioctl_arg), IN_IF(PERMITTED, OF(blkpg_ioctl_arg, data), struct blkpg_partition)),
    REQUEST(BLKBSZGET, OUT(2, int)),
    REQUEST(BLKBSZSET, IN_IF(PERMITTED, 2, int)),
    REQUEST(BLKGETSIZE64, AS_ENCODED),
    REQUEST(KERNEL_BLKGETDISKSEQ, AS_ENCODED),
    REQUEST(BLKDISCARD, IN(2, uint64_t[2])),
    REQUESTS(BLKIOMIN, BLKDISCARDZEROES, OUT(2, int)),
    REQUEST(BLKSECDISCARD, IN(2, uint64_t[2])),
    REQUEST(BLKROTATIONAL, OUT(2, short)),
    REQUEST(BLKZEROOUT, IN(2, uint64_t[2])),
    REQUEST(HDIO_GETGEO, OUT(2, struct hd_geometry)),
    REQUESTS(LOOP_SET_FD, LOOP_CLR_FD, NO_MEMORY),
    REQUEST(LOOP_SET_STATUS64, IN_IF(PERMITTED, 2, struct loop_info64)),
    REQUEST(LOOP_GET_STATUS64, OUT(2, struct loop_info64)),
    REQUESTS(LOOP_CHANGE_FD, LOOP_SET_BLOCK_SIZE, NO_MEMORY),
    REQUEST(LOOP_CONFIGURE, IN(2, struct loop_config)),
    REQUESTS(LOOP_CTL_ADD, LOOP_CTL_GET_FREE, NO_MEMORY),

    /* Descriptors that stand for parts of the kernel. */
    REQUEST(UFFDIO_API, IN(2, struct uffdio_api), OUT_IF(ACCEPTED, 2, struct uffdio_api)),
    REQUEST(UFFDIO_REGISTER, IN(2, uint64_t[3]), OUT(AT(uffdio_register, ioctls), uint64_t)),
    ONLY_READ(UFFDIO_UNREGISTER),
    ONLY_READ(UFFDIO_WAKE),
    ONLY_READ(UFFDIO_WRITEPROTECT),
    REQUEST(UFFDIO_COPY, USERFAULT_FILL(sizeof(struct uffdio_copy)),
            COUNTED(SPAN_READ, VALID, OF(uffdio_copy, src), OF(uffdio_copy, len), OF(uffdio_copy, copy), char)),
    REQUEST(UFFDIO_ZEROPAGE, USERFAULT_FILL(_IOC_SIZE(UFFDIO_ZEROPAGE))),
    REQUEST(KERNEL_UFFDIO_CONTINUE, USERFAULT_FILL(_IOC_SIZE(KERNEL_UFFDIO_CONTINUE))),
    REQUEST(KERNEL_UFFDIO_POISON, USERFAULT_FILL(_IOC_SIZE(KERNEL_UFFDIO_POISON))),
    REQUEST(KERNEL_UFFDIO_MOVE, USERFAULT_FILL(_IOC_SIZE(KERNEL_UFFDIO_MOVE)), MAY_POINT_IN(2, uint64_t[3])),

    REQUESTS(PERF_EVENT_IOC_ENABLE, PERF_EVENT_IOC_SET_OUTPUT, NO_MEMORY),
    REQUEST(PERF_EVENT_IOC_PERIOD, AS_ENCODED),
    REQUEST(PERF_EVENT_IOC_SET_FILTER, STRING(2)),
    REQUEST(PERF_EVENT_IOC_ID, AS_ENCODED),
    REQUESTS(PERF_EVENT_IOC_SET_BPF, PERF_EVENT_IOC_PAUSE_OUTPUT, NO_MEMORY),
    REQUEST(PERF_EVENT_IOC_MODIFY_ATTRIBUTES, IN_SELF_SIZED(2, 4, PERF_ATTR_SIZE_VER0),
            OUT_IF(TOO_BIG, PAST(2, 4), uint32_t)),

    REQUEST(SECCOMP_IOCTL_NOTIF_RECV, AS_ENCODED),
    ONLY_READ(SECCOMP_IOCTL_NOTIF_SEND),
    ONLY_READ(SECCOMP_IOCTL_NOTIF_ID_VALID),
    ONLY_READ(_IOR(SECCOMP_IOC_MAGIC, 2, uint64_t)), /* the same request's first number */
    ONLY_READ(SECCOMP_IOCTL_NOTIF_ADDFD),

    REQUESTS(NS_GET_USERNS, NS_GET_NSTYPE, NO_MEMORY),
    REQUEST(NS_GET_OWNER_UID, OUT(2, uid_t)),
    REQUEST(KERNEL_NS_GET_MNTNS_ID, AS_ENCODED),
    REQUEST(KERNEL_NS_GET_ID, AS_ENCODED),
    REQUESTS(KERNEL_NS_GET_PID_FROM_PIDNS, KERNEL_NS_GET_TGID_IN_PIDNS, NO_MEMORY),
    REQUESTS(KERNEL_PIDFD_GET_CGROUP_NAMESPACE, KERNEL_PIDFD_GET_UTS_NAMESPACE, NO_MEMORY),

    REQUEST(KERNEL_PROCMAP_QUERY, IN_OUT(2, struct kernel_procmap_query),
            OUT_COUNTED(OF(kernel_procmap_query, name), OF(kernel_procmap_query, name_size),
                        OF(kernel_procmap_query, name_size), char),
            OUT_COUNTED(OF(kernel_procmap_query, build_id), OF(kernel_procmap_query, build_id_size),
                        OF(kernel_procmap_query, build_id_size), char)),
    REQUEST(KERNEL_PAGEMAP_SCAN, IN(2, struct kernel_pm_scan_arg),
            RECEIVES(OF(kernel_pm_scan_arg, vec), OF(kernel_pm_scan_arg, vec_len), kernel_page_region),
            OUT(AT(kernel_pm_scan_arg, walk_end), uint64_t)),
    REQUEST(KERNEL_EPIOCSPARAMS, AS_ENCODED),
    REQUEST(KERNEL_EPIOCGPARAMS, AS_ENCODED),

    /* Other devices. */
    REQUEST(RNDGETENTCNT, AS_ENCODED),
    REQUEST(RNDADDTOENTCNT, IN_IF(PERMITTED, 2, int)),
    REQUEST(RNDADDENTROPY, IN_IF(PERMITTED, 2, struct rand_pool_info),
            IN_ARRAY_IF(VALID, AT(rand_pool_info, buf), OF(rand_pool_info, buf_size), char)),
    REQUEST(RTC_RD_TIME, AS_ENCODED),
    REQUEST(RTC_SET_TIME, AS_ENCODED),
    ONLY_READ(WDIOC_SETOPTIONS),
    REQUEST(WDIOC_KEEPALIVE, NO_MEMORY),
    ONLY_READ(KERNEL_KVM_SET_IRQCHIP),
    ONLY_READ(KERNEL_KVM_SET_PIT),
    ONLY_READ(KERNEL_KVM_CREATE_GUEST_MEMFD),
    ONLY_READ(USBDEVFS_RESETEP),
    ONLY_READ(USBDEVFS_SETINTERFACE),
    ONLY_READ(USBDEVFS_SETCONFIGURATION),
    ONLY_READ(USBDEVFS_CLAIMINTERFACE),
    ONLY_READ(USBDEVFS_RELEASEINTERFACE),
    ONLY_READ(USBDEVFS_CLEAR_HALT),
    ONLY_WRITTEN(USBDEVFS_CONNECTINFO),

    OTHER_REQUESTS(SHAPE(UNKNOWN_IOCTL, .pointer = 2, .count = 1)),
};

/* By the version that the policy starts with. */
const struct request encryption_policy_requests[] = {
    REQUEST(FSCRYPT_POLICY_V1, IN_IF(SUPPORTED, 2, struct fscrypt_policy_v1)),
    REQUEST(FSCRYPT_POLICY_V2, IN_IF(SUPPORTED, 2, struct fscrypt_policy_v2)),
    OTHER_REQUESTS(IN_IF(SUPPORTED, 2, uint8_t)),
};

/* The direction is the caller's: a request that "writes" hands its argument to the kernel. */
void walk_encoded_ioctl(const struct shape_walk *walk)
{
    const uint32_t number = (uint32_t)walk->count;
    if (_IOC_DIR(number) & _IOC_WRITE)
        walk_input(walk, walk->start, _IOC_SIZE(number));
    if (_IOC_DIR(number) & _IOC_READ)
        walk_output(walk, walk->start, _IOC_SIZE(number));
}

static uint64_t checksum(uintptr_t start, size_t size)
{
    uint64_t sum = 0;
    uint8_t bytes[256];
    for (size_t done = 0; start != 0 && done < size; done += sizeof bytes) {
        const size_t got = program_read(bytes, start + done, min_u64(size - done, sizeof bytes));
        for (size_t i = 0; i < got; i++)
            sum = (sum ^ bytes[i]) * UINT64_C(0x100000001b3) + 1;
    }
    return sum;
}

/* Trusts the number's size and direction where the argument's contents agree. Contents cannot show whether the kernel
 * read an output before writing it. */
static void walk_as_claimed(struct shape_walk *walk, unsigned direction, size_t size)
{
    const uint64_t now = checksum(walk->start, size);
    const bool has_changed = walk_on_entry(walk, MEMO_FIRST, now) != now;
    if (direction == _IOC_READ) {
        walk_undescribed(walk, walk->start, size, SPAN_MAY_READ);
        walk_output(walk, walk->start, has_changed || walk_is_plan(walk) ? size : 0);
    } else if (direction == _IOC_WRITE && has_changed) {
        walk_span(walk, walk->start, size, SPAN_MAY_READ);
    } else {
        walk_encoded_ioctl(walk);
    }
}

/* This request's number states the size that the caller knows. */
static bool asks_about_process(uint32_t number)
{
    return (number & ~(uint32_t)IOCSIZE_MASK) == _IOC(_IOC_READ | _IOC_WRITE, KERNEL_PIDFS_IOCTL_MAGIC, 11, 0);
}

void walk_unknown_ioctl(struct shape_walk *walk)
{
    const uint32_t number = (uint32_t)walk->count;
    const size_t size = _IOC_SIZE(number);
    if (asks_about_process(number)) {
        walk_input(walk, walk->start, sizeof(uint64_t));
        walk_output(walk, walk->start, size);
    } else if (_IOC_DIR(number) == _IOC_NONE || size == 0) {
        walk_unknown(walk, walk->start, 0);
    } else {
        walk_as_claimed(walk, _IOC_DIR(number), size);
        walk_undescribed(walk, walk->start, size, SPAN_MAY_POINT);
        /* An input may be the head of an array. */
        if ((_IOC_DIR(number) & _IOC_WRITE) != 0 && walk->start != 0)
            walk_undescribed(walk, walk->start + size, REACH_BYTES, SPAN_MAY_READ);
    }
}
