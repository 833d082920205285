#include "linux/mount/masks.h"

#include "linux/mount/call.h"
#include "linux/mount/devices.h"
#include "linux/mount/root_path.h"

static bool is_missing(void)
{
	return errno == ENOENT || errno == ENOTDIR;
}

int masks_make_read_only(int root, struct strings paths)
{
	list_each (path, paths) {
		cleanup_fd int target = root_path_open(root, *path, O_PATH);

		if (target < 0 && is_missing())
			continue;
		if (target < 0 || mount_bind_read_only(target, target) < 0)
			return fail_errno("make %s read-only", *path);
	}
	return 0;
}

/* One tmpfs serves every directory: *empty is made for the first, and bound onto the rest. */
static int hide_directory(int target, int *empty, const char *label)
{
	if (*empty >= 0)
		return mount_bind_read_only(*empty, target);

	struct strings data = strings_of("ro", "size=4k", "nr_inodes=1", "mode=755");
	if (label)
		list_push(&data, arena_printf("context=%s", label));

	*empty = mount_new("tmpfs", "tmpfs", data);
	if (*empty < 0 || mount_make_read_only(*empty, false) < 0)
		return -1;
	return mount_attach(*empty, target);
}

static int hide(int target, int null, int *empty, const char *label)
{
	struct stat status;

	if (fstat(target, &status) < 0)
		return -1;
	if (S_ISDIR(status.st_mode))
		return hide_directory(target, empty, label);
	return mount_bind_read_only(null, target);
}

int masks_hide(int root, struct strings paths, const char *label)
{
	cleanup_fd int empty = -1;

	if (paths.count == 0)
		return 0;

	/* This is the host's /dev/null, because the container's could be anything (CVE-2025-31133). */
	cleanup_fd int null = devices_open_null();
	if (null < 0)
		return -1;

	list_each (path, paths) {
		cleanup_fd int target = root_path_open(root, *path, O_PATH);
		if (target < 0 && is_missing())
			continue;
		if (target < 0 || hide(target, null, &empty, label) < 0)
			return fail_errno("mask %s", *path);
	}
	return 0;
}

int masks_mirror_root(int root, const char *path, struct strings hidden)
{
	struct strings paths = strings_of("/dev/pts", "/proc", "/sys");
	cleanup_fd int target = root_path_open_plain(root, path, O_PATH | O_DIRECTORY);
	cleanup_fd int mirror = target < 0 ? -1 : mount_clone(root, true);

	if (mirror < 0 || mount_make_read_only(mirror, false) < 0 || mount_attach(mirror, target) < 0)
		return fail_errno("show the root at %s", path);

	/* Each gets a tmpfs of its own: a client that sees one directory in two places thinks that it has moved. */
	list_append(&paths, hidden);
	list_each (one, paths)
		if (masks_hide(mirror, strings_of(*one), NULL) < 0)
			return -1;
	return 0;
}
