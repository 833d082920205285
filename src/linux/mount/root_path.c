#include "linux/mount/root_path.h"

#include <linux/openat2.h>

#include "linux/mount/call.h"

enum {
	LINKS_MAX = 40
};

struct walk {
	const struct root *root;
	int links_followed;
};

int root_path_open(int root, const char *path, int flags)
{
	return file_open_resolved(root, path, flags, RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS);
}

int root_path_open_plain(int root, const char *path, int flags)
{
	return file_open_resolved(root, path, flags, RESOLVE_IN_ROOT | RESOLVE_NO_SYMLINKS);
}

int root_add_own_mount(struct root *root, int mount)
{
	uint64_t id;

	if (!root->confined)
		return 0;
	if (mount_id(mount, "", &id) < 0)
		return fail_errno("identify a mount");
	list_push(&root->own_mounts, id);
	return 0;
}

bool root_is_own(const struct root *root, int fd)
{
	uint64_t id;

	if (mount_id(fd, "", &id) < 0)
		return false;
	list_each (own, root->own_mounts)
		if (*own == id)
			return true;
	return false;
}

/* In a directory from the host, a confined root gets a new file only if no link led there. Sets errno to EXDEV. */
static bool may_create_in(const struct walk *walk, int directory, const char *path)
{
	if (!walk->root->confined || root_is_own(walk->root, directory))
		return true;

	cleanup_fd int plain = root_path_open_plain(walk->root->fd, path, O_PATH);
	errno = EXDEV;
	return plain >= 0 && walk->links_followed == 0;
}

/* This recurses for each missing parent and each dangling link, so PATH_MAX and LINKS_MAX bound its depth. */
static int open_or_create(struct walk *walk, const char *path, mode_t type)
{
	char target[PATH_MAX];

	int fd = root_path_open(walk->root->fd, path, O_PATH);
	if (fd >= 0 || errno != ENOENT || streq(path, path_parent(path)))
		return fd;

	const char *parent_path = path_parent(path), *name = path_name(path);
	cleanup_fd int parent = open_or_create(walk, parent_path, S_IFDIR);
	if (parent < 0)
		return -1;
	if (!*name || streq(name, ".") || streq(name, ".."))
		return root_path_open(walk->root->fd, path, O_PATH);

	ssize_t length = readlinkat(parent, name, target, sizeof(target) - 1);
	if (length >= 0) {
		target[length] = '\0';
		walk->links_followed++;
		if (walk->links_followed > LINKS_MAX) {
			errno = ELOOP;
			return -1;
		}
		return open_or_create(walk, path_join(target[0] == '/' ? "/" : parent_path, target), type);
	}

	if (!may_create_in(walk, parent, parent_path))
		return -1;
	int made = type == S_IFDIR ? mkdirat(parent, name, 0755) : mknodat(parent, name, S_IFREG | 0644, 0);
	if (made < 0 && errno != EEXIST)
		return -1;
	return root_path_open(walk->root->fd, path, O_PATH);
}

static int cannot_create(const char *path)
{
	if (errno == EXDEV)
		return fail("refusing to create %s: a link in the image leads it into a host directory", path);
	return fail_errno("create %s in the container", path);
}

int root_path_create(const struct root *root, const char *path, mode_t type)
{
	int fd = open_or_create(&(struct walk){ .root = root }, path, type);

	return fd < 0 ? cannot_create(path) : fd;
}

int root_path_create_parent(const struct root *root, const char *path)
{
	struct walk walk = { .root = root };
	const char *parent_path = path_parent(path);

	cleanup_fd int parent = open_or_create(&walk, parent_path, S_IFDIR);
	if (parent < 0 || !may_create_in(&walk, parent, parent_path))
		return cannot_create(path);
	return take_fd(&parent);
}

int root_path_link(const struct root *root, const char *path, const char *target)
{
	cleanup_fd int parent = root_path_create_parent(root, path);
	if (parent < 0)
		return -1;

	if (symlinkat(target, parent, path_name(path)) < 0 && errno != EEXIST)
		return cannot_create(path);
	return 0;
}
