#include "seccomp/guard.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/net.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>

/* O_TMPFILE includes O_DIRECTORY, which alone creates nothing. */
#define CREATING (O_CREAT | (O_TMPFILE & ~O_DIRECTORY))
#define SET_ID (S_ISUID | S_ISGID)

/* clang-format off */
#define HAS(argument, bits) { argument, GUARD_HAS_A_BIT_OF, { bits } }
#define IS(argument, ...) { argument, GUARD_IS_ONE_OF, { __VA_ARGS__ } }
#define IS_NOT(argument, ...) { argument, GUARD_IS_NONE_OF, { __VA_ARGS__ } }
#define ALWAYS { 0, GUARD_ANYTHING, { 0 } }
/* clang-format on */

/*
 * A filter cannot read memory, so a call that takes its arguments there is refused whole. It gives ENOSYS,
 * on which programs fall back to the older call.
 */
static const struct guard_denial always[] = {
	/* Keyrings belong to no namespace. systemd and container runtimes carry on without them after ENOSYS. */
	{ "add_key", ENOSYS, { ALWAYS } },
	{ "keyctl", ENOSYS, { ALWAYS } },
	{ "request_key", ENOSYS, { ALWAYS } },

	/* The usual ways into the kernel. What io_uring does, moreover, no filter sees. */
	{ "bpf", EPERM, { ALWAYS } },
	{ "perf_event_open", EPERM, { ALWAYS } },
	{ "userfaultfd", EPERM, { ALWAYS } },
	{ "io_uring_setup", ENOSYS, { ALWAYS } },
	{ "io_uring_enter", ENOSYS, { ALWAYS } },
	{ "io_uring_register", ENOSYS, { ALWAYS } },

	/* Typing into the user's terminal (CVE-2017-5226, CVE-2019-10063, CVE-2023-28100). */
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

static const struct guard_denial unless_nested[] = {
	{ "clone", EPERM, { HAS(0, CLONE_NEWUSER) } },
	{ "unshare", EPERM, { HAS(0, CLONE_NEWUSER) } },
	{ "clone3", ENOSYS, { ALWAYS } },
};

static const struct guard_denial setgid_bit[] = {
	{ "chmod", EPERM, { HAS(1, S_ISGID) } },
	{ "fchmod", EPERM, { HAS(1, S_ISGID) } },
	{ "fchmodat", EPERM, { HAS(2, S_ISGID) } },
	{ "fchmodat2", EPERM, { HAS(2, S_ISGID) } },
};

/* Their frames pass under the firewall. The kernel turns the obsolete SOCK_PACKET type into one. */
static const struct guard_denial packet_sockets[] = {
	{ "socket", EPERM, { IS(0, AF_PACKET) } },
	{ "socket",
	  EPERM,
	  { IS(0, AF_INET), IS(1, SOCK_PACKET, SOCK_PACKET | SOCK_CLOEXEC, SOCK_PACKET | SOCK_NONBLOCK,
			       SOCK_PACKET | SOCK_CLOEXEC | SOCK_NONBLOCK) } },
};

struct guard_denials seccomp_guard_denials(const struct oci_sandbox *sandbox)
{
	const struct {
		bool wanted;
		const struct guard_denial *denials;
		size_t count;
	} groups[] = {
		{ true, always, array_count(always) },
		{ !sandbox->nested, unless_nested, array_count(unless_nested) },
		{ !sandbox->setgid_directories, setgid_bit, array_count(setgid_bit) },
		{ sandbox->firewall || !strings_contain(sandbox->capabilities, "CAP_NET_RAW"), packet_sockets,
		  array_count(packet_sockets) },
	};
	struct guard_denials denials = { 0 };

	array_each (group, groups)
		for (size_t i = 0; sandbox->syscall_guard && group->wanted && i < group->count; i++)
			list_push(&denials, group->denials[i]);
	return denials;
}

void seccomp_guard_permit_nesting(struct seccomp_profile *profile)
{
	const struct seccomp_profile engine = *profile;
	const struct seccomp_rule nesting = {
		.names = strings_of("chroot", "clone", "mount", "pivot_root", "setdomainname", "sethostname", "setns",
				    "umount2", "unshare"),
		.action = SCMP_ACT_ALLOW,
	};

	/* A profile that permits by default refuses these only on purpose. */
	if (profile->default_action == SCMP_ACT_ALLOW)
		return;

	profile->rules = (__typeof__(profile->rules)){ 0 };
	list_push(&profile->rules, nesting);
	list_append(&profile->rules, engine.rules);
}
