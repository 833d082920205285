#include "linux/credentials.h"

#include <errno.h>
#include <grp.h>
#include <linux/keyctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "linux/id_map.h"
#include "util/arena.h"

int credentials_hide(void)
{
	return prctl(PR_SET_DUMPABLE, 0) < 0 ? fail_errno("become non-dumpable") : 0;
}

int credentials_for_setup(const struct oci_user *user)
{
	/* EINVAL: root is not mapped. The capabilities survive, as they are only lost by leaving root. */
	if ((setresgid(0, 0, 0) < 0 && (errno != EINVAL || setresgid(user->gid, user->gid, user->gid) < 0)) ||
	    (setresuid(0, 0, 0) < 0 && (errno != EINVAL || setresuid(user->uid, user->uid, user->uid) < 0)))
		return fail_errno("become root, or user %u:%u, of the user namespace", user->uid, user->gid);
	return credentials_hide();
}

static int set_groups(const struct oci_user *user)
{
	if (setgroups(user->additional_gids.count, user->additional_gids.items) == 0)
		return 0;

	/* An unprivileged map forbids setgroups. That is no loss if the only group asked for is the user's own. */
	bool forbidden = errno == EPERM;
	list_each (gid, user->additional_gids)
		forbidden &= *gid == user->gid;
	return forbidden && id_map_in_user_namespace() ? 0 : fail_errno("set process.user.additionalGids");
}

int credentials_assume(const struct oci_user *user, struct capabilities capabilities)
{
	if (capabilities_before_setuid(&capabilities) < 0 || set_groups(user) < 0)
		return -1;
	if (setresgid(user->gid, user->gid, user->gid) < 0 || setresuid(user->uid, user->uid, user->uid) < 0)
		return fail_errno("become user %u:%u", user->uid, user->gid);
	return credentials_hide() < 0 ? -1 : capabilities_after_setuid(&capabilities);
}

int credentials_join_keyring(const char *container_id)
{
	/* All rights for a possessor. The owner may view, read and link it, and search, which lets an exec join. */
	const unsigned long permissions = 0x3f1b0000;

	long keyring = syscall(SYS_keyctl, KEYCTL_JOIN_SESSION_KEYRING, arena_printf("_ses.%s", container_id));
	if (keyring < 0 && errno == ENOSYS)
		return 0;
	if (keyring < 0 || syscall(SYS_keyctl, KEYCTL_SETPERM, keyring, permissions) < 0)
		return fail_errno("create a session keyring (--no-new-keyring does without)");
	return 0;
}
