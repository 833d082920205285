#include "linux/mount/devices.h"

#include <linux/openat2.h>
#include <sys/sysmacros.h>

#include "linux/id_map.h"
#include "linux/mount/call.h"

enum {
	SEARCH_DEPTH_MAX = 8
};

static const struct oci_device default_devices[] = {
	{ .path = "/dev/null", .type = "c", .major = 1, .minor = 3 },
	{ .path = "/dev/zero", .type = "c", .major = 1, .minor = 5 },
	{ .path = "/dev/full", .type = "c", .major = 1, .minor = 7 },
	{ .path = "/dev/random", .type = "c", .major = 1, .minor = 8 },
	{ .path = "/dev/urandom", .type = "c", .major = 1, .minor = 9 },
	{ .path = "/dev/tty", .type = "c", .major = 5, .minor = 0 },
};

static const struct {
	const char *path, *target;
} default_links[] = {
	{ "/dev/fd", "/proc/self/fd" },       { "/dev/stdin", "/proc/self/fd/0" }, { "/dev/stdout", "/proc/self/fd/1" },
	{ "/dev/stderr", "/proc/self/fd/2" }, { "/dev/ptmx", "pts/ptmx" },
};

/* Any node may be made, since the cgroup checks each open. The last two rules are for /dev/ptmx and terminals. */
static const struct oci_device_rule default_rules[] = {
	{ .allow = true, .type = "c", .access = "m" },
	{ .allow = true, .type = "b", .access = "m" },
	{ .allow = true, .type = "c", .major = { 5, true }, .minor = { 2, true }, .access = "rwm" },
	{ .allow = true, .type = "c", .major = { 136, true }, .access = "rwm" },
};

struct oci_device_rules devices_rules(const struct oci_config *config)
{
	struct oci_device_rules rules = { 0 };

	list_append(&rules, config->linux.resources.devices);
	array_each (rule, default_rules)
		list_push(&rules, *rule);
	array_each (device, default_devices)
		list_push(&rules, (struct oci_device_rule){ .allow = true,
							    .type = device->type,
							    .major = { device->major, true },
							    .minor = { device->minor, true },
							    .access = "rwm" });
	return rules;
}

static mode_t type_of(const struct oci_device *device)
{
	if (streq(device->type, "b"))
		return S_IFBLK;
	return streq(device->type, "p") ? S_IFIFO : S_IFCHR;
}

static dev_t number_of(const struct oci_device *device)
{
	return type_of(device) == S_IFIFO ? 0 : makedev((unsigned)device->major, (unsigned)device->minor);
}

static bool is_device(int fd, const struct oci_device *device)
{
	struct stat status;

	return fstat(fd, &status) == 0 && (status.st_mode & S_IFMT) == type_of(device) &&
	       status.st_rdev == number_of(device);
}

/* Looks for the device below `directory`. The search follows no link and stays on the file system of /dev. */
static int search_on_host(int directory, const struct oci_device *device, int depth)
{
	cleanup_dir DIR *dir = dir_open(directory, ".");
	if (!dir || depth > SEARCH_DEPTH_MAX)
		return -1;

	for (const struct dirent *entry = dir_next(dir); entry; entry = dir_next(dir)) {
		cleanup_fd int node = openat(directory, entry->d_name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
		if (node >= 0 && is_device(node, device))
			return take_fd(&node);

		cleanup_fd int child = file_open_resolved(directory, entry->d_name, O_PATH | O_DIRECTORY,
							  RESOLVE_NO_SYMLINKS | RESOLVE_NO_XDEV);
		int found = child < 0 ? -1 : search_on_host(child, device, depth + 1);
		if (found >= 0)
			return found;
	}
	return -1;
}

/* A config gives only the device's path in the container, which need not be its path on the host. */
static int open_on_host(const struct oci_device *device)
{
	cleanup_fd int same_path = open(device->path, O_PATH | O_CLOEXEC);
	if (same_path >= 0 && is_device(same_path, device))
		return take_fd(&same_path);

	cleanup_fd int dev = open("/dev", O_PATH | O_DIRECTORY | O_CLOEXEC);
	int found = dev < 0 ? -1 : search_on_host(dev, device, 0);
	if (found < 0)
		return fail("the host's %s is missing or is not device %lld:%lld, and nothing else in /dev is",
			    device->path, (long long)device->major, (long long)device->minor);
	return found;
}

int devices_open_null(void)
{
	return open_on_host(&default_devices[0]);
}

/* The bind is read-only to protect the mode and owner of the host's node. The device can still be written. */
static int bind_from_host(const struct oci_device *device, int target)
{
	cleanup_fd int source = open_on_host(device);
	if (source < 0)
		return -1;
	if (mount_bind_read_only(source, target) < 0)
		return fail_errno("bind the device %s", device->path);
	return 0;
}

/* Something is at the device's path already: from the image, from an earlier run, or mounted by the user. */
static int keep_or_cover(const struct oci_device *device, int existing)
{
	struct statx status;

	if (is_device(existing, device))
		return 0;
	if (statx(existing, "", AT_EMPTY_PATH, STATX_TYPE, &status) < 0)
		return fail_errno("inspect %s", device->path);
	if (status.stx_attributes & STATX_ATTR_MOUNT_ROOT)
		return 0;
	if (!S_ISREG(status.stx_mode))
		return fail("the container's root has something other than that device at %s", device->path);
	return bind_from_host(device, existing);
}

static int create(const struct root *root, const struct oci_device *device, bool may_make_nodes)
{
	const char *path = path_clean(device->path), *name = path_name(path);
	mode_t mode = device->file_mode.set ? device->file_mode.value & ALLPERMS : 0666;

	cleanup_fd int parent = root_path_create_parent(root, path);
	if (parent < 0)
		return -1;

	/* A user namespace cannot make device nodes, so there the host's node is bound onto an empty file. */
	bool is_node = may_make_nodes || type_of(device) == S_IFIFO;
	mode_t type_and_mode = is_node ? type_of(device) | mode : S_IFREG;
	bool made = mknodat(parent, name, type_and_mode, number_of(device)) == 0;
	if (!made && errno != EEXIST)
		return fail_errno("create the device %s", path);

	if (made && is_node) {
		if ((device->uid.value || device->gid.value) &&
		    fchownat(parent, name, device->uid.value, device->gid.value, AT_SYMLINK_NOFOLLOW) < 0)
			return fail_errno("set the owner of %s", path);
		return 0;
	}

	cleanup_fd int file = openat(parent, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	if (file < 0)
		return fail_errno("open %s", path);
	return made ? bind_from_host(device, file) : keep_or_cover(device, file);
}

static bool dev_is_bound(const struct oci_config *config)
{
	list_each (mount, config->mounts)
		if (mount_is_bind(mount) && streq(path_clean(mount->destination), "/dev"))
			return true;
	return false;
}

static bool is_configured(const struct oci_config *config, const char *path)
{
	list_each (device, config->linux.devices)
		if (streq(path_clean(device->path), path))
			return true;
	return false;
}

int devices_create(const struct root *root, const struct oci_config *config)
{
	bool may_make_nodes = !id_map_in_user_namespace();

	/* A privileged container lists the host's /dev/ptmx, which would not lead to its own terminals. */
	list_each (device, config->linux.devices)
		if (!streq(path_clean(device->path), "/dev/ptmx") && create(root, device, may_make_nodes) < 0)
			return -1;
	if (dev_is_bound(config))
		return 0;

	array_each (device, default_devices)
		if (!is_configured(config, device->path) && create(root, device, may_make_nodes) < 0)
			return -1;
	array_each (link, default_links)
		if (root_path_link(root, link->path, link->target) < 0)
			return -1;
	return 0;
}
