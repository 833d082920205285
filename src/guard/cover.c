/*
 * A name that has a mount on it cannot be removed, replaced or renamed. Two less usual things build on that:
 *
 * The mount need not be visible. Directories are pinned in the project's first mount, and a clean clone goes
 * on top, so that moving files into and out of them does not fail with EXDEV.
 *
 * A link can be mounted on a file. Git follows a link before it takes a lock and renames, so it rewrites the
 * sandbox's copy of .git/config as usual, while the real one stays covered.
 */
#include "guard/cover.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>

#include "guard/baseline.h"
#include "linux/mount/call.h"
#include "linux/mount/devices.h"
#include "linux/mount/root_path.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/path.h"
#include "util/text.h"

#define EMPTY "empty"

struct view {
	const char *source; /* the host's directory */
	int top;            /* the same in the container */
	int parts;          /* a tmpfs with the links, and an empty directory */
};

typedef int cover_function(const struct view *view, int target, const char *path);

static int cover(const struct view *view, const char *path, cover_function *function)
{
	const char *relative = path_below(path, view->source);
	if (!relative)
		return 0;

	cleanup_fd int target =
		file_open_resolved(view->top, *relative ? relative : ".", O_PATH | O_NOFOLLOW, RESOLVE_NO_SYMLINKS);
	if (target < 0 ? errno != ENOENT && errno != ENOTDIR : function(view, target, path) < 0)
		return fail_errno("guard %s", path);
	return 0;
}

static int bind_part(const struct view *view, const char *name, int target)
{
	cleanup_fd int part = openat(view->parts, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);

	return part < 0 ? -1 : mount_bind_read_only(part, target);
}

static int hide(const struct view *view, int target, __attribute__((unused)) const char *path)
{
	struct stat status;

	if (fstat(target, &status) < 0)
		return -1;
	if (S_ISDIR(status.st_mode))
		return bind_part(view, EMPTY, target);

	/* Not an empty file, since git would stage that. It refuses a device. */
	cleanup_fd int null = devices_open_null();
	return null < 0 ? -1 : mount_bind_read_only(null, target);
}

static int freeze(__attribute__((unused)) const struct view *view, int target, __attribute__((unused)) const char *path)
{
	return mount_bind_read_only(target, target);
}

static int link_to_copy(const struct view *view, int target, const char *path)
{
	const char *name = baseline_copy_name(path);

	return symlinkat(path_join(GUARD_COPIES, name), view->parts, name) < 0 ? -1 : bind_part(view, name, target);
}

/* Children first, while the way to them is open. */
static int pin(const struct view *view, struct strings pinned)
{
	for (size_t i = pinned.count; i-- > 0;)
		if (!streq(pinned.items[i], view->source) && cover(view, pinned.items[i], hide) < 0)
			return -1;
	return 0;
}

static int cover_files(const struct view *view, const struct oci_guards *guards)
{
	list_each (path, guards->read_only)
		if (cover(view, *path, freeze) < 0)
			return -1;
	list_each (file, guards->git_configs)
		if (cover(view, file->key, link_to_copy) < 0)
			return -1;
	list_each (file, guards->git_excludes)
		if (cover(view, file->key, link_to_copy) < 0)
			return -1;
	list_each (path, guards->masked)
		if (!streq(*path, view->source) && cover(view, *path, hide) < 0)
			return -1;
	return 0;
}

static int make_parts(const char *label)
{
	struct strings data = { 0 };

	if (label)
		list_push(&data, arena_printf("context=%s", label));

	cleanup_fd int parts = mount_new("tmpfs", "tmpfs", data);
	if (parts < 0)
		return -1;
	return mkdirat(parts, EMPTY, 0755) < 0 ? fail_errno("create a directory in a tmpfs") : take_fd(&parts);
}

/* Only an attached mount can be bound, so the parts lie between the two mounts of the project. */
static int cover_view(int root, const struct json_pair *place, const struct oci_guards *guards, const char *label)
{
	cleanup_fd int lower = root_path_open(root, place->key, O_PATH | O_DIRECTORY);
	if (lower < 0)
		return errno == ENOENT ? 0 : fail_errno("open %s", place->key);

	/* Where the engine shares the project's mount with the host, ours must not show up there. */
	if (mount_propagate(lower, (struct mount_propagation){ MS_SLAVE, true }) < 0 && errno != EINVAL)
		return fail_errno("detach %s from the host", place->key);

	cleanup_fd int parts = make_parts(label);
	cleanup_fd int upper = mount_clone(lower, true);
	if (parts < 0)
		return -1;
	if (upper < 0 || mount_attach(parts, lower) < 0)
		return fail_errno("mount %s again", place->key);
	if (pin(&(struct view){ place->value, lower, parts }, guards->pinned) < 0)
		return -1;

	if (mount_attach(upper, parts) < 0)
		return fail_errno("mount %s again", place->key);
	return cover_files(&(struct view){ place->value, upper, parts }, guards);
}

int cover_apply(int root, const struct oci_guards *guards, const char *label)
{
	if (!guards->read_only.count && !guards->masked.count && !guards->pinned.count && !guards->git_configs.count)
		return 0;

	list_each (place, guards->views)
		if (cover_view(root, place, guards, label) < 0)
			return -1;
	return 0;
}
