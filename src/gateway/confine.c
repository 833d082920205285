#include "gateway/confine.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <seccomp.h>
#include <sys/capability.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "linux/landlock.h"
#include "util/fail.h"

enum {
	NOBODY = 65534,
	SOCKET_TYPE_MASK = 0xf,
};

/* clang-format off */
static const int plain_calls[] = {
	SCMP_SYS(accept4), SCMP_SYS(bind), SCMP_SYS(connect), SCMP_SYS(shutdown),
	SCMP_SYS(getsockopt), SCMP_SYS(getsockname),
	SCMP_SYS(recvfrom), SCMP_SYS(recvmsg), SCMP_SYS(sendto), SCMP_SYS(sendmsg),
	SCMP_SYS(read), SCMP_SYS(readv), SCMP_SYS(write), SCMP_SYS(writev), SCMP_SYS(splice), SCMP_SYS(lseek),
	SCMP_SYS(pipe2), SCMP_SYS(dup2), SCMP_SYS(dup3), SCMP_SYS(close),
	SCMP_SYS(epoll_ctl), SCMP_SYS(epoll_wait), SCMP_SYS(epoll_pwait), SCMP_SYS(epoll_pwait2),
	SCMP_SYS(poll), SCMP_SYS(ppoll),
	SCMP_SYS(brk), SCMP_SYS(munmap), SCMP_SYS(mremap), SCMP_SYS(madvise), SCMP_SYS(futex),
	SCMP_SYS(clock_gettime), SCMP_SYS(gettimeofday), SCMP_SYS(getrandom), SCMP_SYS(getpid),
	SCMP_SYS(rt_sigreturn), SCMP_SYS(restart_syscall), SCMP_SYS(exit_group),
};

#define IS(argument, value) { argument, SCMP_CMP_MASKED_EQ, UINT32_MAX, value }
#define MASKED(argument, mask, value) { argument, SCMP_CMP_MASKED_EQ, mask, value }
#define SOCKET(family, type) { SCMP_SYS(socket), 2, { IS(0, family), MASKED(1, SOCKET_TYPE_MASK, type) } }
#define OPTION(level, name) { SCMP_SYS(setsockopt), 2, { IS(1, level), IS(2, name) } }

static const struct {
	int call;
	unsigned count;
	struct scmp_arg_cmp conditions[2];
} narrowed_calls[] = {
	SOCKET(AF_INET, SOCK_STREAM), SOCKET(AF_INET6, SOCK_STREAM),
	SOCKET(AF_INET, SOCK_DGRAM), SOCKET(AF_INET6, SOCK_DGRAM),
	OPTION(SOL_SOCKET, SO_KEEPALIVE), OPTION(SOL_SOCKET, SO_LINGER), OPTION(SOL_SOCKET, SO_MARK),
	OPTION(SOL_SOCKET, SO_OOBINLINE),
	OPTION(IPPROTO_TCP, TCP_KEEPIDLE), OPTION(IPPROTO_TCP, TCP_KEEPINTVL), OPTION(IPPROTO_TCP, TCP_KEEPCNT),
	OPTION(IPPROTO_TCP, TCP_NODELAY), OPTION(IPPROTO_TCP, TCP_NOTSENT_LOWAT),
	{ SCMP_SYS(fcntl), 1, { IS(1, F_GETFL) } },
	{ SCMP_SYS(fcntl), 1, { IS(1, F_SETFL) } },
	{ SCMP_SYS(fcntl), 1, { IS(1, F_SETFD) } },
	{ SCMP_SYS(fcntl), 1, { IS(1, F_SETPIPE_SZ) } },
	{ SCMP_SYS(ioctl), 1, { IS(1, SIOCOUTQNSD) } },
	{ SCMP_SYS(mmap), 1, { MASKED(2, PROT_EXEC, 0) } },
	{ SCMP_SYS(mprotect), 1, { MASKED(2, PROT_EXEC, 0) } },
};
/* clang-format on */

/* Sets *restricted if Landlock is really in force. On a kernel without Landlock it stays false. */
static int restrict_files(struct strings readable, bool *restricted)
{
	*restricted = false;
	if (!readable.count)
		return 0;
	if (landlock_restrict(&(struct oci_landlock){ .read_only = readable }) < 0)
		return -1;

	int root = open("/", O_RDONLY | O_CLOEXEC);
	*restricted = root < 0;
	if (root >= 0)
		close(root);
	return 0;
}

/* An ordinary user cannot switch, nor can root in a user namespace that maps no other id. Both keep their ids. */
static int become_nobody(void)
{
	if (prctl(PR_SET_KEEPCAPS, 1) < 0 || (setgroups(0, NULL) < 0 && errno != EPERM))
		return -1;
	if (setresgid(NOBODY, NOBODY, NOBODY) == 0 && setresuid(NOBODY, NOBODY, NOBODY) == 0)
		return 0;
	return errno == EPERM || errno == EINVAL ? 0 : -1;
}

static int drop_capabilities(bool marks_sockets)
{
	cap_t kept = cap_from_text(marks_sockets ? "cap_net_admin=ep" : "=");
	int result = kept ? cap_set_proc(kept) : -1;

	cap_free(kept);
	return result;
}

/* Returns 0 or a negative errno, as libseccomp does. */
static int add_rules(scmp_filter_ctx filter, bool opens_files)
{
	array_each (call, plain_calls) {
		int error = seccomp_rule_add(filter, SCMP_ACT_ALLOW, *call, 0);
		if (error)
			return error;
	}
	array_each (rule, narrowed_calls) {
		int error = seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, rule->call, rule->count, rule->conditions);
		if (error)
			return error;
	}
	if (!opens_files)
		return 0;
	return seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(openat), 1,
				SCMP_A2_32(SCMP_CMP_EQ, O_RDONLY | O_CLOEXEC));
}

/* Every other system call fails with ENOENT, so a library that looks for a settings file carries on without it. */
static int filter_calls(bool opens_files)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(ENOENT));
	int error = filter ? add_rules(filter, opens_files) : -ENOMEM;

	if (!error)
		error = seccomp_load(filter);
	seccomp_release(filter);
	errno = -error;
	return error ? fail_errno("load the gateway's system call filter") : 0;
}

int confine(const struct confinement *confinement)
{
	bool restricted;

	if (chdir("/") < 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
		return fail_errno("confine the gateway");
	if (restrict_files(confinement->readable, &restricted) < 0)
		return -1;
	if (become_nobody() < 0 || drop_capabilities(confinement->marks_sockets) < 0 || prctl(PR_SET_DUMPABLE, 0) < 0)
		return fail_errno("drop the gateway's privileges");
	return filter_calls(restricted);
}
