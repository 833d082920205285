/*
 * A call is on the allowlist if unprivileged programs use it, or if it needs a capability that an operator may keep
 * and its effect stays inside the container. The deny list (seccomp/deny_list.c) refuses some uses of these calls.
 */
#include "policy/rules/syscall_allowlist.h"

#include <errno.h>
#include <sched.h>
#include <sys/personality.h>

#include "util/arena.h"

/* Each group holds the 32-bit ABIs' names as well. */
static const char *const ordinary[] = {
	/* Descriptors */
	"close close_range dup dup2 dup3 fcntl fcntl64 flock ioctl pipe pipe2 lseek _llseek read readv pread64 "
	"preadv preadv2 write writev pwrite64 pwritev pwritev2 sendfile sendfile64 splice tee copy_file_range "
	"io_setup io_destroy io_submit io_cancel io_getevents io_pgetevents io_pgetevents_time64",

	/* Files and directories */
	"open openat openat2 creat truncate truncate64 ftruncate ftruncate64 fallocate mkdir mkdirat rmdir "
	"mknod mknodat link linkat symlink symlinkat unlink unlinkat rename renameat renameat2 readlink "
	"readlinkat getdents getdents64 getcwd chdir fchdir chroot umask name_to_handle_at",

	/* Their attributes */
	"access faccessat faccessat2 stat stat64 lstat lstat64 fstat fstat64 fstatat64 newfstatat statx statfs "
	"statfs64 fstatfs fstatfs64 chmod fchmod fchmodat fchmodat2 chown chown32 lchown lchown32 fchown "
	"fchown32 fchownat utime utimes futimesat utimensat utimensat_time64 getxattr lgetxattr fgetxattr "
	"setxattr lsetxattr fsetxattr listxattr llistxattr flistxattr removexattr lremovexattr fremovexattr "
	"getxattrat setxattrat listxattrat removexattrat",

	/* The page cache */
	"sync syncfs fsync fdatasync sync_file_range sync_file_range2 arm_sync_file_range readahead fadvise64 "
	"fadvise64_64 arm_fadvise64_64 cachestat",

	/* Waiting for events */
	"select _newselect pselect6 pselect6_time64 poll ppoll ppoll_time64 epoll_create epoll_create1 "
	"epoll_ctl epoll_wait epoll_pwait epoll_pwait2 eventfd eventfd2 inotify_init inotify_init1 "
	"inotify_add_watch inotify_rm_watch",

	/* Memory */
	"brk mmap mmap2 munmap mremap mprotect madvise mincore msync mlock mlock2 mlockall munlock munlockall "
	"mseal memfd_create membarrier pkey_alloc pkey_free pkey_mprotect map_shadow_stack mbind get_mempolicy "
	"set_mempolicy cacheflush",

	/* Processes and threads */
	"fork vfork execve execveat exit exit_group wait4 waitid waitpid getpid getppid gettid getpgid getpgrp "
	"setpgid getsid setsid pidfd_open prctl arch_prctl set_tid_address set_tls get_tls set_thread_area "
	"get_thread_area set_robust_list get_robust_list rseq futex futex_time64 futex_wait futex_waitv "
	"futex_wake futex_requeue restart_syscall",

	/* Scheduling and limits */
	"sched_yield sched_getaffinity sched_setaffinity sched_getattr sched_setattr sched_getparam "
	"sched_setparam sched_getscheduler sched_setscheduler sched_get_priority_max sched_get_priority_min "
	"sched_rr_get_interval sched_rr_get_interval_time64 getcpu nice getpriority setpriority ioprio_get "
	"ioprio_set getrlimit ugetrlimit setrlimit prlimit64 getrusage times",

	/* Credentials, and giving up more */
	"getuid getuid32 geteuid geteuid32 getresuid getresuid32 getgid getgid32 getegid getegid32 getresgid "
	"getresgid32 getgroups getgroups32 setuid setuid32 setreuid setreuid32 setresuid setresuid32 setfsuid "
	"setfsuid32 setgid setgid32 setregid setregid32 setresgid setresgid32 setfsgid setfsgid32 setgroups "
	"setgroups32 capget capset seccomp landlock_create_ruleset landlock_add_rule landlock_restrict_self",

	/* Signals */
	"kill tkill tgkill pidfd_send_signal pause signal sigaction sigaltstack sigpending sigprocmask "
	"sigreturn sigsuspend signalfd signalfd4 rt_sigaction rt_sigpending rt_sigprocmask rt_sigqueueinfo "
	"rt_tgsigqueueinfo rt_sigreturn rt_sigsuspend rt_sigtimedwait rt_sigtimedwait_time64",

	/* Clocks and timers */
	"time gettimeofday clock_gettime clock_gettime64 clock_getres clock_getres_time64 nanosleep "
	"clock_nanosleep clock_nanosleep_time64 alarm getitimer setitimer timer_create timer_delete "
	"timer_getoverrun timer_gettime timer_gettime64 timer_settime timer_settime64 timerfd_create "
	"timerfd_gettime timerfd_gettime64 timerfd_settime timerfd_settime64 adjtimex clock_adjtime "
	"clock_adjtime64",

	/* Sockets */
	"socketcall socket socketpair bind listen accept accept4 connect shutdown getsockname getpeername "
	"getsockopt setsockopt send sendto sendmsg sendmmsg recv recvfrom recvmsg recvmmsg recvmmsg_time64",

	/* System V and POSIX IPC */
	"ipc shmget shmat shmdt shmctl semget semop semtimedop semtimedop_time64 semctl msgget msgsnd msgrcv "
	"msgctl mq_open mq_unlink mq_notify mq_getsetattr mq_timedsend mq_timedsend_time64 mq_timedreceive "
	"mq_timedreceive_time64",

	/* Debuggers */
	"ptrace process_vm_readv process_vm_writev kcmp pidfd_getfd breakpoint uretprobe",

	/* Information about the machine */
	"uname sysinfo getrandom statmount listmount lsm_get_self_attr lsm_list_modules",
};

/*
 * These calls give ENOSYS instead of EPERM. Programs treat them as optional, but may fall back to another way only
 * on that error: the C library does so for clone3, whose flags a filter cannot read, and Rust's coreutils for vmsplice.
 */
static const char optional[] = "clone3 vmsplice memfd_secret process_madvise process_mrelease remap_file_pages "
			       "modify_ldt migrate_pages move_pages set_mempolicy_home_node lsm_set_self_attr "
			       "fanotify_init fanotify_mark";

/* With these calls a program builds a sandbox of its own. */
static const char nesting[] = "clone clone3 unshare setns sethostname setdomainname mount umount umount2 "
			      "pivot_root open_tree move_mount mount_setattr fsopen fsconfig fsmount fspick";

enum {
	NEW_NAMESPACES = CLONE_NEWCGROUP | CLONE_NEWIPC | CLONE_NEWNET | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWUSER |
			 CLONE_NEWUTS,
	/* Debuggers turn address randomisation off, and build systems change what uname says. */
	HARMLESS_PERSONAS = PER_LINUX32 | UNAME26 | ADDR_NO_RANDOMIZE,
};

static struct oci_syscall *allow(struct oci_seccomp *profile, const char *names)
{
	list_push(&profile->syscalls,
		  (struct oci_syscall){ .names = strings_split(names, " "), .action = "SCMP_ACT_ALLOW" });
	return &profile->syscalls.items[profile->syscalls.count - 1];
}

/* Allows the calls when the bits of their first argument that `mask` selects equal `value`. */
static void allow_if(struct oci_seccomp *profile, const char *names, uint32_t mask, uint32_t value)
{
	struct oci_syscall *rule = allow(profile, names);

	list_push(&rule->args, (struct oci_syscall_arg){ 0, mask, value, "SCMP_CMP_MASKED_EQ" });
}

struct oci_seccomp *syscall_allowlist(bool nested)
{
	struct oci_seccomp *profile = arena_new(struct oci_seccomp);

	profile->default_action = "SCMP_ACT_ERRNO";
	profile->architectures =
		strings_of("SCMP_ARCH_X86_64", "SCMP_ARCH_X86", "SCMP_ARCH_X32", "SCMP_ARCH_AARCH64", "SCMP_ARCH_ARM");
	array_each (group, ordinary)
		allow(profile, *group);

	allow_if(profile, "personality", ~(uint32_t)HARMLESS_PERSONAS, 0);
	allow_if(profile, "personality", UINT32_MAX, UINT32_MAX); /* This value only reads the personality. */

	if (nested)
		allow(profile, nesting);
	else
		allow_if(profile, "clone unshare", NEW_NAMESPACES, 0);

	/* The first rule for a call wins, so clone3 stays allowed in a nested sandbox. */
	list_push(&profile->syscalls, (struct oci_syscall){ .names = strings_split(optional, " "),
							    .action = "SCMP_ACT_ERRNO",
							    .errno_ret = { ENOSYS, true } });
	return profile;
}
