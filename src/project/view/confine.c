#include "project/view/confine.h"

#include <errno.h>
#include <grp.h>
#include <linux/fs.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/capability.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "linux/landlock.h"
#include "util/arena.h"

/* clang-format off */
static const int permitted_calls[] = {
	SCMP_SYS(openat), SCMP_SYS(openat2), SCMP_SYS(close), SCMP_SYS(dup3), SCMP_SYS(fcntl), SCMP_SYS(flock),
	SCMP_SYS(read), SCMP_SYS(pread64), SCMP_SYS(write), SCMP_SYS(writev), SCMP_SYS(pwrite64), SCMP_SYS(pwritev2),
	SCMP_SYS(lseek), SCMP_SYS(sendfile), SCMP_SYS(copy_file_range), SCMP_SYS(ftruncate), SCMP_SYS(fallocate),
	SCMP_SYS(fsync), SCMP_SYS(fdatasync), SCMP_SYS(memfd_create), SCMP_SYS(getdents64),
	SCMP_SYS(fstat), SCMP_SYS(newfstatat), SCMP_SYS(statx), SCMP_SYS(statfs), SCMP_SYS(fstatfs),
	SCMP_SYS(faccessat), SCMP_SYS(faccessat2), SCMP_SYS(readlinkat),
	SCMP_SYS(mkdirat), SCMP_SYS(mknodat), SCMP_SYS(symlinkat), SCMP_SYS(linkat), SCMP_SYS(unlinkat),
	SCMP_SYS(renameat), SCMP_SYS(renameat2), SCMP_SYS(fchmod), SCMP_SYS(fchmodat), SCMP_SYS(utimensat),
	SCMP_SYS(inotify_add_watch), SCMP_SYS(inotify_rm_watch), SCMP_SYS(poll), SCMP_SYS(ppoll),
	SCMP_SYS(accept4), SCMP_SYS(recvfrom), SCMP_SYS(recvmsg), SCMP_SYS(sendto),
	SCMP_SYS(brk), SCMP_SYS(munmap), SCMP_SYS(mremap), SCMP_SYS(madvise), SCMP_SYS(futex), SCMP_SYS(rseq),
	SCMP_SYS(set_robust_list), SCMP_SYS(sched_yield), SCMP_SYS(sched_getaffinity), SCMP_SYS(sigaltstack),
	SCMP_SYS(clock_gettime), SCMP_SYS(clock_nanosleep), SCMP_SYS(getrandom), SCMP_SYS(sysinfo),
	SCMP_SYS(getpid), SCMP_SYS(gettid), SCMP_SYS(getuid), SCMP_SYS(geteuid),
	SCMP_SYS(rt_sigaction), SCMP_SYS(rt_sigprocmask), SCMP_SYS(rt_sigreturn), SCMP_SYS(restart_syscall),
	SCMP_SYS(exit), SCMP_SYS(exit_group),
};
/* clang-format on */

const char *confine_path_of(int fd)
{
	return arena_printf("/proc/self/fd/%d", fd);
}

int confine_become(uid_t uid, gid_t gid)
{
	/* The groups are fixed in a user namespace that denies setgroups. */
	if (prctl(PR_SET_KEEPCAPS, 1) < 0 || (setgroups(0, NULL) < 0 && errno != EPERM) ||
	    setresgid(gid, gid, gid) < 0 || setresuid(uid, uid, uid) < 0)
		return fail_errno("become user %u:%u", uid, gid);

	/* Some systems let only a privileged process create a user namespace. confine_capabilities drops this. */
	cap_t capabilities = cap_get_proc();
	int result = capabilities ? cap_fill(capabilities, CAP_EFFECTIVE, CAP_PERMITTED) : -1;
	if (result == 0)
		result = cap_set_proc(capabilities);
	cap_free(capabilities);
	return result < 0 ? fail_errno("keep our capabilities as user %u", uid) : 0;
}

int confine_capabilities(bool in_own_namespace)
{
	cap_t kept = cap_from_text(in_own_namespace ? "cap_dac_override=ep" : "=");
	const int result = kept ? cap_set_proc(kept) : -1;

	cap_free(kept);
	if (result < 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 || prctl(PR_SET_DUMPABLE, 0) < 0)
		return fail_errno("drop the capabilities of the project view");
	return 0;
}

static int add_rules(scmp_filter_ctx filter)
{
	const struct scmp_arg_cmp not_executable = SCMP_A2(SCMP_CMP_MASKED_EQ, PROT_EXEC, 0);
	const struct scmp_arg_cmp only_threads = SCMP_A0(SCMP_CMP_MASKED_EQ, CLONE_THREAD, CLONE_THREAD);

	array_each (call, permitted_calls)
		if (seccomp_rule_add(filter, SCMP_ACT_ALLOW, *call, 0) < 0)
			return -1;
	if (seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(mmap), 1, not_executable) < 0 ||
	    seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(ioctl), 1, SCMP_A1(SCMP_CMP_EQ, FICLONE)) < 0 ||
	    seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(mprotect), 1, not_executable) < 0)
		return -1;
	return seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(clone), 1, only_threads);
}

int confine_files_and_calls(struct strings readable, struct strings writable)
{
	if (landlock_restrict(&(struct oci_landlock){ .read_only = readable, .writable = writable }) < 0)
		return -1;

	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(ENOSYS));
	const bool loaded = filter && add_rules(filter) == 0 && seccomp_load(filter) == 0;
	seccomp_release(filter);
	return loaded ? 0 : fail("load the system call filter of the project view");
}
