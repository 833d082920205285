#include "linux/mount/broker.h"

#include <linux/openat2.h>

#include "linux/id_map.h"
#include "linux/mount/call.h"
#include "linux/procfs.h"

static int open_host_path(const struct oci_mount *mount, enum mount_request part, int at, uint64_t resolve)
{
	const struct mount_options options = mount_options_parse(mount);
	const char *path = part == MOUNT_OPEN_LAYER ? options.layer : mount->source;
	int flags = O_PATH;

	if (!path)
		return fail("the mount names no path on the host");
	if (part == MOUNT_OPEN_SOURCE && (options.traits & MOUNT_RESOLVED))
		resolve |= RESOLVE_NO_SYMLINKS;
	if (part == MOUNT_OPEN_SOURCE && (options.traits & MOUNT_SOURCE_NOFOLLOW))
		flags |= O_NOFOLLOW;

	int fd = file_open_resolved(at, path, flags, resolve);
	return fd < 0 ? fail_errno("open %s", path) : fd;
}

int mounts_open_part(const struct mount_broker *broker, struct oci_mounts mounts, size_t index, enum mount_request part)
{
	int fd = open_host_path(&mounts.items[index], part, AT_FDCWD, 0);
	if (fd >= 0 || errno != EACCES)
		return fd;

	/* The broker starts from our own "/", so the source keeps the locks that a user namespace puts on its flags. */
	cleanup_fd int host_root = open("/", O_PATH | O_CLOEXEC);
	if (host_root < 0)
		return fail_errno("open /");
	if (broker->ask(broker->channel, part, index, host_root, &fd) < 0)
		return -1;
	return fd;
}

int mounts_broker_open(const struct oci_mount *mount, enum mount_request part, int host_root)
{
	return open_host_path(mount, part, host_root, RESOLVE_IN_ROOT);
}

/* A mount with no mappings of its own takes those of the container. */
static int open_id_map(const struct oci_mount *mount, pid_t container)
{
	if (mount->uid_mappings.count)
		return id_map_namespace(mount->uid_mappings, mount->gid_mappings);
	return procfs_open_link(container, "ns/user", O_RDONLY);
}

int mounts_broker_map(const struct oci_mount *mount, int detached, pid_t container)
{
	cleanup_fd int map = open_id_map(mount, container);
	if (map < 0)
		return -1;

	struct mount_attr change = { .attr_set = MOUNT_ATTR_IDMAP, .userns_fd = (unsigned)map };
	unsigned reach = mount_options_parse(mount).traits & MOUNT_IDMAP_RECURSIVE ? AT_RECURSIVE : 0;
	if (mount_setattr(detached, "", AT_EMPTY_PATH | reach, &change, sizeof(change)) < 0)
		return fail_errno("id-map it, which takes real root and a file system that supports it (without "
				  "that, run the container as the files' owner, with --user)");
	return 0;
}
