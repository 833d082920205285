#include "linux/mount/made_file.h"

#include "linux/mount/call.h"
#include "linux/procfs.h"

#define STAGED ".made-file"

enum {
	COPY_SIZE_MAX = 64 << 20
};

struct content {
	struct bytes bytes;
	struct stat status;
};

static int create(int directory, const char *name, const struct content *content)
{
	const struct timespec times[] = { content->status.st_atim, content->status.st_mtim };

	cleanup_fd int fd =
		openat(directory, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, content->status.st_mode & ACCESSPERMS);
	if (fd < 0 || fd_write_all(fd, content->bytes.data, content->bytes.size) < 0 || futimens(fd, times) < 0)
		return fail_errno("write the file");
	return take_fd(&fd);
}

/* Only a file with a name can be mounted, so the new file is given one in the root for a moment. */
static int cover(const struct root *root, int parent, const char *name, const struct content *content)
{
	if (!root_is_own(root, root->fd))
		return fail("it needs a root of the container's own");

	cleanup_fd int target = openat(parent, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	if (target < 0)
		return fail_errno("open the file that it covers");

	cleanup_fd int staged = create(root->fd, STAGED, content);
	if (staged < 0)
		return -1;
	if (mount_bind_read_only(staged, target) < 0 || unlinkat(root->fd, STAGED, 0) < 0)
		return fail_errno("attach it");
	return 0;
}

static int place(const struct root *root, const char *path, const struct content *content)
{
	const char *name = path_name(path);

	cleanup_fd int parent = root_path_create_parent(root, path);
	if (parent < 0)
		return -1;
	if (!root_is_own(root, parent) || (unlinkat(parent, name, 0) < 0 && errno != ENOENT))
		return cover(root, parent, name, content);

	cleanup_fd int file = create(parent, name, content);
	return file < 0 ? -1 : 0;
}

int made_file_from_text(const struct root *root, const char *path, const char *text)
{
	struct content content = { { arena_strdup(text), strlen(text) }, { .st_mode = 0644 } };

	return place(root, path, &content);
}

int made_file_from_copy(const struct root *root, const char *path, int source)
{
	struct content content;

	if (fstat(source, &content.status) < 0)
		return fail_errno("inspect its source");
	if (file_read(procfs(), arena_printf("self/fd/%d", source), COPY_SIZE_MAX, &content.bytes) < 0)
		return -1;
	return place(root, path, &content);
}

int made_file_from_link(const struct root *root, const char *path, int source)
{
	char target[PATH_MAX] = "", found[PATH_MAX] = "";

	if (readlinkat(source, "", target, sizeof(target) - 1) < 0)
		return fail_errno("read the link that is its source");
	if (root_path_link(root, path, target) < 0)
		return -1;

	cleanup_fd int link = root_path_open(root->fd, path, O_PATH | O_NOFOLLOW);
	if (link < 0 || readlinkat(link, "", found, sizeof(found) - 1) < 0 || !streq(found, target))
		return fail("cannot create a link to %s there: File exists; choose another destination", target);
	return 0;
}
