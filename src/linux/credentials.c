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
	if (prctl(PR_SET_DUMPABLE, 0) < 0)
		return fail_errno("make the runtime's process non-dumpable");
	return 0;
}

/* `set_ids` is setresuid or setresgid, which fail with EINVAL if the id is not mapped in the user namespace. */
static int become_root_or(int (*set_ids)(id_t, id_t, id_t), id_t fallback)
{
	if (set_ids(0, 0, 0) == 0)
		return 0;
	if (errno != EINVAL)
		return -1;
	return set_ids(fallback, fallback, fallback);
}

int credentials_for_setup(const struct oci_user *user)
{
	/* The capabilities survive either way, since the kernel clears them only when a process stops being root. */
	if (become_root_or(setresgid, user->gid) < 0 || become_root_or(setresuid, user->uid) < 0)
		return fail_errno("become root, or user %u:%u, of the user namespace", user->uid, user->gid);
	return credentials_hide();
}

static int set_groups(const struct oci_user *user)
{
	if (setgroups(user->additional_gids.count, user->additional_gids.items) == 0)
		return 0;

	bool wants_other_groups = false;
	list_each (gid, user->additional_gids)
		if (*gid != user->gid)
			wants_other_groups = true;

	/* A user namespace that was mapped without privilege forbids setgroups, but the primary group needs no call. */
	if (errno == EPERM && !wants_other_groups && id_map_in_user_namespace())
		return 0;
	return fail_errno("set process.user.additionalGids");
}

int credentials_assume(const struct oci_user *user, struct capabilities capabilities, bool keep_groups)
{
	if (capabilities_before_setuid(&capabilities) < 0)
		return -1;
	if (!keep_groups && set_groups(user) < 0)
		return -1;
	if (setresgid(user->gid, user->gid, user->gid) < 0 || setresuid(user->uid, user->uid, user->uid) < 0)
		return fail_errno("become user %u:%u", user->uid, user->gid);
	if (credentials_hide() < 0)
		return -1;
	return capabilities_after_setuid(&capabilities);
}

int credentials_join_keyring(const char *container_id)
{
	/* A possessor has all rights. The owner may view, read, link and search the keyring, so an exec can join it. */
	const unsigned long permissions = 0x3f1b0000;

	long keyring = syscall(SYS_keyctl, KEYCTL_JOIN_SESSION_KEYRING, arena_printf("_ses.%s", container_id));
	if (keyring < 0 && errno == ENOSYS)
		return 0;
	if (keyring < 0 || syscall(SYS_keyctl, KEYCTL_SETPERM, keyring, permissions) < 0)
		return fail_errno("create a session keyring (pass --no-new-keyring to start without one)");
	return 0;
}
