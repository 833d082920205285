#include "linux/credentials.h"

#include <ctype.h>
#include <grp.h>
#include <linux/keyctl.h>
#include <sys/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "linux/id_map.h"

#define CAPABILITIES_MAX 64
#define BIT(capability) (UINT64_C(1) << (capability))

static const char *name_of(cap_value_t capability)
{
	char *lower = cap_to_name(capability);
	char *name = arena_strdup(lower ? lower : "");

	cap_free(lower);
	for (char *at = name; *at; at++)
		*at = (char)toupper((unsigned char)*at);
	return name;
}

struct strings capability_names(void)
{
	struct strings names = { 0 };

	for (cap_value_t capability = 0; capability < cap_max_bits(); capability++)
		list_push(&names, name_of(capability));
	return names;
}

static uint64_t parse_set(struct strings names)
{
	uint64_t set = 0;

	list_each (name, names) {
		cap_value_t capability;

		/* The name must match exactly, since libcap would also accept a number, or a name with trailing text.
		 */
		if (text_after(*name, "CAP_") && cap_from_name(*name, &capability) == 0 &&
		    capability < cap_max_bits() && streq(name_of(capability), *name))
			set |= BIT(capability);
		else
			warning("ignoring unknown or unavailable capability %s", *name);
	}
	return set;
}

struct capabilities capabilities_parse(const struct oci_capabilities *names)
{
	if (!names)
		return (struct capabilities){ 0 };

	struct capabilities sets = {
		.bounding = parse_set(names->bounding),
		.effective = parse_set(names->effective),
		.inheritable = parse_set(names->inheritable),
		.permitted = parse_set(names->permitted),
		.ambient = parse_set(names->ambient),
	};

	/*
	 * An ambient capability must be inheritable too. Podman 4.3's build empties the inheritable set on purpose
	 * (CVE-2022-27651) but still fills the ambient one, which is then not worth a warning at every step.
	 */
	if (!sets.inheritable)
		sets.ambient = 0;
	return sets;
}

static void keep_only(struct capabilities *sets, uint64_t kept)
{
	sets->bounding &= kept;
	sets->effective &= kept;
	sets->inheritable &= kept;
	sets->permitted &= kept;
	sets->ambient &= kept;
}

void capabilities_limit(struct capabilities *sets, struct strings ceiling)
{
	keep_only(sets, parse_set(ceiling));
}

/* Drops from the bounding set, which takes privilege. A capability that the runtime lacks is left out with a warning.
 */
static int capabilities_before_setuid(struct capabilities *sets)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct words[2];

	if (capget(&header, words) < 0)
		return fail_errno("read the runtime's own capabilities");

	uint64_t held = (uint64_t)words[1].permitted << 32 | words[0].permitted;
	uint64_t wanted = sets->effective | sets->inheritable | sets->permitted | sets->ambient;
	keep_only(sets, held);

	/* Only EINVAL marks the end of the kernel's capabilities. cap_max_bits() would take any failure for the end. */
	for (cap_value_t capability = 0; capability < CAPABILITIES_MAX; capability++) {
		if (wanted & ~held & BIT(capability))
			warning("cannot grant %s, which the runtime itself lacks", name_of(capability));
		if ((sets->bounding & BIT(capability)) || prctl(PR_CAPBSET_DROP, capability, 0, 0, 0) == 0)
			continue;
		if (errno == EINVAL)
			break;
		return fail_errno("drop %s from the bounding set", name_of(capability));
	}
	if (prctl(PR_SET_KEEPCAPS, 1, 0, 0, 0) < 0)
		return fail_errno("keep capabilities across setuid");
	return 0;
}

static int capabilities_after_setuid(const struct capabilities *sets)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct words[2];

	for (unsigned word = 0; word < array_count(words); word++)
		words[word] = (struct __user_cap_data_struct){
			.effective = (uint32_t)(sets->effective >> 32 * word),
			.permitted = (uint32_t)(sets->permitted >> 32 * word),
			.inheritable = (uint32_t)(sets->inheritable >> 32 * word),
		};
	if (capset(&header, words) < 0 || prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0) < 0)
		return fail_errno("set process.capabilities");

	for (cap_value_t capability = 0; capability < cap_max_bits(); capability++) {
		if (!(sets->ambient & BIT(capability)))
			continue;
		if (!(sets->permitted & sets->inheritable & BIT(capability)))
			warning("cannot raise the ambient capability %s, which is not both permitted and inheritable",
				name_of(capability));
		else if (prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, capability, 0, 0) < 0)
			return fail_errno("raise the ambient capability %s", name_of(capability));
	}
	return 0;
}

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
