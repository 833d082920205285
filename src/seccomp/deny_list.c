#include "seccomp/deny_list.h"

#include <linux/net.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

/* O_TMPFILE includes O_DIRECTORY, which alone creates nothing. */
#define CREATING (O_CREAT | (O_TMPFILE & ~O_DIRECTORY))
#define SET_ID (S_ISUID | S_ISGID)

/* clang-format off */
#define HAS(argument, bits) { argument, DENIAL_HAS_A_BIT_OF, { bits } }
#define IS(argument, ...) { argument, DENIAL_IS_ONE_OF, { __VA_ARGS__ } }
#define IS_NOT(argument, ...) { argument, DENIAL_IS_NONE_OF, { __VA_ARGS__ } }
#define ALWAYS { 0, DENIAL_ANYTHING, { 0 } }
/* clang-format on */

/*
 * A filter cannot read memory, so a call such as clone3 or socketcall, which takes its arguments from there, cannot be
 * refused in part. Such a call gives ENOSYS, which makes programs fall back to the call that takes them directly.
 */
static const struct denial always[] = {
	/* Keyrings belong to no namespace. systemd and container runtimes carry on without them after ENOSYS. */
	{ "add_key", ENOSYS, { ALWAYS } },
	{ "keyctl", ENOSYS, { ALWAYS } },
	{ "request_key", ENOSYS, { ALWAYS } },

	/* Kernel exploits often use these interfaces. In addition, no filter sees the operations of io_uring. */
	{ "bpf", EPERM, { ALWAYS } },
	{ "perf_event_open", EPERM, { ALWAYS } },
	{ "userfaultfd", EPERM, { ALWAYS } },
	{ "io_uring_setup", ENOSYS, { ALWAYS } },
	{ "io_uring_enter", ENOSYS, { ALWAYS } },
	{ "io_uring_register", ENOSYS, { ALWAYS } },

	/* These requests type into the user's terminal (CVE-2017-5226, CVE-2019-10063, CVE-2023-28100). */
	{ "ioctl", EPERM, { IS(1, TIOCSTI, TIOCLINUX) } },

	/*
	 * A setuid program that a sandbox leaves in a project would be setuid on the host too. mkdir needs no entry,
	 * since the kernel ignores these bits there. openat2 has none either: a filter cannot read its mode, and GNU
	 * tar does not work without it. The kernel clears the setuid bit of such a file when it is first written.
	 */
	{ "chmod", EPERM, { HAS(1, S_ISUID) } },
	{ "fchmod", EPERM, { HAS(1, S_ISUID) } },
	{ "fchmodat", EPERM, { HAS(2, S_ISUID) } },
	{ "fchmodat2", EPERM, { HAS(2, S_ISUID) } },
	{ "creat", EPERM, { HAS(1, SET_ID) } },
	{ "mknod", EPERM, { HAS(1, SET_ID) } },
	{ "mknodat", EPERM, { HAS(2, SET_ID) } },
	{ "open", EPERM, { HAS(1, CREATING), HAS(2, SET_ID) } },
	{ "openat", EPERM, { HAS(2, CREATING), HAS(3, SET_ID) } },

	/* Other families, such as vsock, ignore the network namespace, or load rarely audited modules. */
	{ "socket", EAFNOSUPPORT, { IS_NOT(0, AF_UNIX, AF_INET, AF_INET6, AF_NETLINK, AF_PACKET) } },
	{ "socketpair", EAFNOSUPPORT, { IS_NOT(0, AF_UNIX) } },
	{ "socketcall", ENOSYS, { IS(0, SYS_SOCKET, SYS_SOCKETPAIR) } },
};

/* A new user namespace would give the workload every capability over more namespaces of its own. */
static const struct denial unless_nested[] = {
	{ "clone", EPERM, { HAS(0, CLONE_NEWUSER) } },
	{ "unshare", EPERM, { HAS(0, CLONE_NEWUSER) } },
	{ "clone3", ENOSYS, { ALWAYS } },
};

static const struct denial setgid_bit[] = {
	{ "chmod", EPERM, { HAS(1, S_ISGID) } },
	{ "fchmod", EPERM, { HAS(1, S_ISGID) } },
	{ "fchmodat", EPERM, { HAS(2, S_ISGID) } },
	{ "fchmodat2", EPERM, { HAS(2, S_ISGID) } },
};

/* Packet sockets bypass the firewall. The kernel also creates one for the obsolete type SOCK_PACKET of AF_INET. */
static const struct denial packet_sockets[] = {
	{ "socket", EPERM, { IS(0, AF_PACKET) } },
	{ "socket",
	  EPERM,
	  { IS(0, AF_INET), IS(1, SOCK_PACKET, SOCK_PACKET | SOCK_CLOEXEC, SOCK_PACKET | SOCK_NONBLOCK,
			       SOCK_PACKET | SOCK_CLOEXEC | SOCK_NONBLOCK) } },
};

struct deny_list deny_list_for(const struct oci_sandbox *sandbox)
{
	const struct {
		bool wanted;
		const struct denial *denials;
		size_t count;
	} groups[] = {
		{ true, always, array_count(always) },
		{ !sandbox->syscalls.nested, unless_nested, array_count(unless_nested) },
		{ !sandbox->syscalls.setgid_directories, setgid_bit, array_count(setgid_bit) },
		{ sandbox->firewall || !strings_contain(sandbox->capabilities, "CAP_NET_RAW"), packet_sockets,
		  array_count(packet_sockets) },
	};
	struct deny_list denials = { 0 };

	if (!sandbox->syscalls.deny_list)
		return denials;
	array_each (group, groups)
		for (size_t i = 0; group->wanted && i < group->count; i++)
			list_push(&denials, group->denials[i]);
	return denials;
}
