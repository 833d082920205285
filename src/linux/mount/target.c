#include "linux/mount/target.h"

#include <linux/magic.h>
#include <sys/vfs.h>

#include "linux/mount/options.h"

/* Tools such as lxcfs replace these files, which only give information. /proc itself may get another procfs. */
static const char *const replaceable_in_proc[] = {
	"/proc",
	"/proc/cpuinfo",
	"/proc/diskstats",
	"/proc/loadavg",
	"/proc/meminfo",
	"/proc/net/dev",
	"/proc/slabinfo",
	"/proc/stat",
	"/proc/swaps",
	"/proc/sys/crypto/fips_enabled",
	"/proc/sys/kernel/ns_last_pid",
	"/proc/uptime",
	NULL,
};

/* An error counts as yes here and in same_place, so that the mount is refused. */
static bool is_procfs(int fd)
{
	struct statfs status;

	return fstatfs(fd, &status) < 0 || status.f_type == PROC_SUPER_MAGIC;
}

static bool same_place(int a, int b)
{
	struct statx first, second;

	return statx(a, "", AT_EMPTY_PATH, STATX_INO | STATX_MNT_ID, &first) < 0 ||
	       statx(b, "", AT_EMPTY_PATH, STATX_INO | STATX_MNT_ID, &second) < 0 ||
	       (first.stx_ino == second.stx_ino && first.stx_mnt_id == second.stx_mnt_id);
}

bool mount_target_is_root(const struct oci_mount *mount)
{
	return streq(path_clean(mount->destination), "/");
}

static bool refuses_links(const struct oci_mount *mount, unsigned traits)
{
	const char *destination = path_clean(mount->destination);

	return (traits & MOUNT_NOFOLLOW) || streq(mount->type, "proc") || streq(mount->type, "sysfs") ||
	       streq(destination, "/proc") || streq(destination, "/sys");
}

int mount_target_open(const struct root *root, const struct oci_mount *mount, unsigned traits, mode_t type,
		      bool *existed)
{
	const char *path = mount->destination;
	const int flags = O_PATH | (traits & MOUNT_DESTINATION_NOFOLLOW ? O_NOFOLLOW : 0);

	cleanup_fd int target = root_path_open_plain(root->fd, path, flags);
	bool linked = target < 0 && errno == ELOOP;
	if (linked && refuses_links(mount, traits))
		return fail("it must be an ordinary path, but the container's root has a link there");
	if (linked)
		target = root_path_open(root->fd, path, flags);

	*existed = target >= 0;
	if (target < 0 && errno != ENOENT)
		return fail_errno("open %s in the container", path);
	if (target < 0)
		target = root_path_create(root, path, type);
	if (target < 0)
		return -1;

	if (linked && same_place(target, root->fd))
		return fail("a link in the container's root leads it onto /");
	if (is_procfs(target) && !strings_contain(strings_from(replaceable_in_proc), path_clean(path)))
		return fail("it cannot be mounted because it is inside /proc");
	return take_fd(&target);
}

int mount_target_accepts(const struct oci_mount *mount, int detached)
{
	if (streq(path_clean(mount->destination), "/proc") && !is_procfs(detached))
		return fail("only a procfs can be mounted there");
	return 0;
}
