/* What a mount needs of the host: its source and its id map. Both sides of the broker in mounts.h. */
#include <fcntl.h>
#include <linux/openat2.h>

#include "linux/id_map.h"
#include "linux/mount/call.h"
#include "linux/mount/mounts.h"
#include "linux/mount/options.h"
#include "linux/procfs.h"
#include "util/cleanup.h"
#include "util/fail.h"
#include "util/file.h"

static int open_host_path(const struct oci_mount *mount, enum mount_part part, int at, uint64_t resolve)
{
	const struct mount_options options = mount_options_parse(mount);
	const char *path = part == MOUNT_PART_LAYER ? options.layer : mount->source;

	if (!path)
		return fail("it names nothing on the host");
	if (part == MOUNT_PART_SOURCE && (options.traits & MOUNT_RESOLVED))
		resolve |= RESOLVE_NO_SYMLINKS;

	int fd = file_open_resolved(at, path, O_PATH, resolve);
	return fd < 0 ? fail_errno("open %s", path) : fd;
}

int mounts_broker_open(const struct oci_mount *mount, enum mount_part part, int host_root)
{
	return open_host_path(mount, part, host_root, RESOLVE_IN_ROOT);
}

int mounts_open_part(const struct mounter *mounter, enum mount_part part, size_t index)
{
	int fd = open_host_path(&mounter->mounts.items[index], part, AT_FDCWD, 0);
	if (fd >= 0 || errno != EACCES)
		return fd;

	/* Opened through our own "/", the source keeps the locks that a user namespace puts on its flags. */
	cleanup_fd int host_root = open("/", O_PATH | O_CLOEXEC);
	if (host_root < 0)
		return fail_errno("open /");
	return mounter->broker.open(mounter->broker.channel, part, index, host_root);
}

int mounts_open_source(const struct mounter *mounter, size_t index)
{
	return mounts_open_part(mounter, MOUNT_PART_SOURCE, index);
}

int mounts_broker_map(const struct oci_mount *mount, int detached, pid_t container)
{
	cleanup_fd int map = mount->uid_mappings.count ? id_map_namespace(mount->uid_mappings, mount->gid_mappings)
						       : procfs_open_link(container, "ns/user", O_RDONLY);
	if (map < 0)
		return -1;

	struct mount_attr change = { .attr_set = MOUNT_ATTR_IDMAP, .userns_fd = (unsigned)map };
	unsigned reach = mount_options_parse(mount).traits & MOUNT_IDMAP_RECURSIVE ? AT_RECURSIVE : 0;
	if (mount_setattr(detached, "", AT_EMPTY_PATH | reach, &change, sizeof(change)) < 0)
		return fail_errno("id-map it, which takes real root and a file system that supports it (without "
				  "that, run the container as the files' owner, with --user)");
	return 0;
}
