/* Checks what the kernel and the installation offer. */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "cgroup/cgroup.h"
#include "doctor/doctor.h"
#include "firewall/rules.h"
#include "jail/diagnosis.h"
#include "linux/landlock.h"
#include "policy/load/profiles.h"
#include "util/arena.h"
#include "util/child.h"
#include "util/cleanup.h"

/* Each check returns what it found, or fails with the cause. */

/* Distributions backport features, so this tries the newest system call that we need and ignores the version. */
static const char *check_kernel(const struct trial *trial)
{
	struct utsname system;

	(void)trial;
	uname(&system);
	if (syscall(SYS_mount_setattr, -1, "", 0, NULL, 0) < 0 && errno == ENOSYS)
		return fail_null("Linux %s has no mount_setattr", system.release);
	return arena_printf("Linux %s", system.release);
}

/* The second call needs a capability in the new namespace, which is what AppArmor withholds. */
static int use_user_namespace(void *unused)
{
	(void)unused;
	if (unshare(CLONE_NEWUSER) < 0)
		return -1;
	return unshare(CLONE_NEWNS);
}

static const char *check_user_namespaces(const struct trial *trial)
{
	(void)trial;
	if (child_call("a check", use_user_namespace, NULL) == 0)
		return geteuid() == 0 ? "root can make them; run doctor as an ordinary user too" : "available";
	fail_record_errno("create a user namespace");
	if (errno == EPERM || errno == EACCES)
		(void)diagnose_denial();
	return NULL;
}

/* The rules are loaded in a new network namespace, so that they affect nothing on the host. */
static int load_firewall(void *unused)
{
	(void)unused;
	if (unshare(CLONE_NEWNET | (geteuid() == 0 ? 0 : CLONE_NEWUSER)) < 0)
		return -1;

	cleanup_fd int socket = netlink_open(NETLINK_NETFILTER);
	struct nft nft = nft_begin();

	firewall_rules(&nft, false);
	if (socket < 0)
		return -1;
	return nft_commit(&nft, socket);
}

static const char *check_nftables(const struct trial *trial)
{
	(void)trial;
	if (child_call("a check", load_firewall, NULL) < 0)
		return fail_errno_null("load the firewall");
	return "the firewall loads";
}

static const char *check_jail_with(const struct trial *trial, const char *flag, const char *found)
{
	struct strings passed;

	if (trial_in_jail(trial, PROFILE_BARE, flag, &passed) < 0)
		return NULL;
	return found;
}

static const char *check_cgroups(const struct trial *trial)
{
	return check_jail_with(trial, "--pids=512", cgroup_is_unified() ? "v2; limits work" : "v1; limits work");
}

static const char *check_gateway(const struct trial *trial)
{
	struct strings passed;

	if (trial_in_jail(trial, PROFILE_BARE, arena_printf("--host-port=%u", trial->targets.port), &passed) < 0)
		return NULL;
	return strings_contain(passed, WALL_NETWORK) ? "an allowed port can be reached"
						     : fail_null("an allowed port cannot be reached");
}

static const char *check_view(const struct trial *trial)
{
	cleanup_fd int fuse = open("/dev/fuse", O_RDWR | O_CLOEXEC);
	struct strings passed;

	if (fuse < 0)
		return fail_errno_null("open /dev/fuse");
	if (trial_in_jail(trial, PROFILE_BARE, "--project-mode=write", &passed) < 0)
		return NULL;
	return strings_contain(passed, TRIAL_SERVED) ? "the project view works"
						     : fail_null("a jail's project is not served by the view");
}

static const char *check_overlayfs(const struct trial *trial)
{
	return check_jail_with(trial, "--home=cow", "copy-on-write directories work");
}

static const char *check_landlock(const struct trial *trial)
{
	const long version = landlock_version();

	(void)trial;
	if (version < 0)
		return fail_errno_null("query the Landlock version");
	return arena_printf("version %ld", version);
}

enum need {
	NEEDED_ALWAYS,
	NEEDED_WITHOUT_ROOT,
	NEEDED_UNDER_ENGINES,
	NEEDED_FOR_EXTRAS,
};

static const struct check {
	const char *subject;
	const char *(*run)(const struct trial *trial);
	bool needs_jail;
	enum need need;
	const char *remedy;
} checks[] = {
	{ "kernel", check_kernel, false, NEEDED_ALWAYS, "Use Linux 5.12 or later." },
	{ "user namespaces", check_user_namespaces, false, NEEDED_WITHOUT_ROOT,
	  "Ordinary users need them. The sysctls user.max_user_namespaces and, on Debian, "
	  "kernel.unprivileged_userns_clone must not be 0." },
	{ "cgroups", check_cgroups, true, NEEDED_FOR_EXTRAS, "Only limits, such as --memory, need a cgroup." },
	{ "nftables", check_nftables, true, NEEDED_UNDER_ENGINES,
	  "Containers and --allow need it: modprobe -a nf_tables nft_ct nft_reject_inet" },
	{ "gateway", check_gateway, true, NEEDED_FOR_EXTRAS,
	  "--allow, --publish, --host-port and --secret need the programs in " PKGLIBEXECDIR "." },
	{ "FUSE", check_view, true, NEEDED_FOR_EXTRAS,
	  "Without it, a secret that you save during a run can be read, and changes reach the project only at the "
	  "exit. "
	  "As root: modprobe fuse && chmod 666 /dev/fuse" },
	{ "overlayfs", check_overlayfs, true, NEEDED_UNDER_ENGINES,
	  "Containers' scratch space and --home cow need it." },
	{ "Landlock", check_landlock, false, NEEDED_FOR_EXTRAS,
	  "It is the jail's second wall around files. Add landlock to lsm= on the kernel's command line." },
};

static bool defaults_depend_on(const struct check *check, const struct examination *examination)
{
	return check->need == NEEDED_ALWAYS || (check->need == NEEDED_WITHOUT_ROOT && geteuid() != 0) ||
	       (check->need == NEEDED_UNDER_ENGINES && examination->serves_an_engine);
}

static struct finding run_check(const struct check *check, const struct examination *examination)
{
	if (check->needs_jail && !examination->trial)
		return (struct finding){ VERDICT_NOTE, check->subject, "not tried, since no sandbox starts" };

	const char *found = check->run(examination->trial);
	if (found)
		return (struct finding){ VERDICT_OK, check->subject, found };
	return (struct finding){ defaults_depend_on(check, examination) ? VERDICT_FAILED : VERDICT_NOTE, check->subject,
				 arena_printf("%s. %s", fail_message(), check->remedy) };
}

void host_examine(const struct examination *examination, struct findings *findings)
{
	array_each (check, checks)
		list_push(findings, run_check(check, examination));
}
