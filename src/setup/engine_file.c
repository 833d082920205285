#include "setup/engine_file.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <linux/limits.h>
#include <linux/xattr.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "util/arena.h"
#include "util/cleanup.h"
#include "util/file.h"
#include "util/path.h"
#include "util/random.h"
#include "util/text.h"

enum {
	ENGINE_FILE_SIZE_MAX = 1 << 20
};

int engine_file_read(struct engine_file *file, const char *path)
{
	struct bytes content;

	*file = (struct engine_file){ .path = path, .newline = "\n" };
	if (file_read(AT_FDCWD, path, ENGINE_FILE_SIZE_MAX, &content) < 0)
		return errno == ENOENT ? 0 : -1;
	if (strlen(content.data) != content.size)
		return fail("%s has a NUL in it; save it as UTF-8", path);

	file->saved = file->text = content.data;
	if (strstr(file->text, "\r\n"))
		file->newline = "\r\n";
	return 0;
}

/* glob(3) would link the name service in, for the sake of ~. */
struct strings engine_files_matching(const char *pattern)
{
	if (!strpbrk(pattern, "*?["))
		return strings_of(pattern);

	struct strings directories = engine_files_matching(path_parent(pattern)), paths = { 0 };
	list_each (directory, directories) {
		struct strings names = { 0 };

		(void)dir_list(AT_FDCWD, *directory, &names);
		strings_sort_unique(&names);
		list_each (name, names)
			if (fnmatch(path_name(pattern), *name, 0) == 0)
				list_push(&paths, path_join(*directory, *name));
	}
	return paths;
}

void engine_file_splice(struct engine_file *file, size_t start, size_t end, const char *text)
{
	struct strings lines = { 0 };

	for (char *rest = arena_strdup(text); rest;)
		list_push(&lines, strsep(&rest, "\n"));
	file->text =
		arena_printf("%.*s%s%s", (int)start, file->text, strings_join(lines, file->newline), file->text + end);
}

static bool is_link(const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
}

void engine_file_drop(struct engine_file *file)
{
	if (!is_link(file->path))
		file->text = NULL;
}

bool engine_file_is_changed(const struct engine_file *file)
{
	return file->saved != file->text && !streq(file->saved, file->text);
}

static int copy_extended_attributes(int from, int to)
{
	char *names = arena_alloc(XATTR_LIST_MAX), *value = arena_alloc(XATTR_SIZE_MAX);
	const ssize_t size = flistxattr(from, names, XATTR_LIST_MAX);

	if (size < 0)
		return errno == ENOTSUP ? 0 : -1;

	/* The directory may have handed down an ACL that the old file lacks. */
	if (fremovexattr(to, XATTR_NAME_POSIX_ACL_ACCESS) < 0 && errno != ENODATA && errno != ENOTSUP)
		return -1;
	for (const char *name = names; name < names + size; name += strlen(name) + 1) {
		/* These two vouch for the old content. */
		if (streq(name, XATTR_NAME_IMA) || streq(name, XATTR_NAME_EVM))
			continue;

		/* A file system with one label for all its files shows that, and takes none. */
		const ssize_t length = fgetxattr(from, name, value, XATTR_SIZE_MAX);
		if (length < 0 || (fsetxattr(to, name, value, (size_t)length, 0) < 0 && errno != ENOTSUP))
			return -1;
	}
	return 0;
}

/* Engines read a new file as other users too, whatever the caller's umask. */
static int take_after(int draft, const char *path)
{
	cleanup_fd int old = open(path, O_RDWR | O_CLOEXEC);
	struct stat status;

	if (old < 0)
		return errno == ENOENT ? fchmod(draft, 0644) : -1;
	if (fstat(old, &status) < 0 || fchown(draft, status.st_uid, status.st_gid) < 0 ||
	    copy_extended_attributes(old, draft) < 0)
		return -1;
	return fchmod(draft, status.st_mode & 0777);
}

static int sync_directory_of(const char *path)
{
	cleanup_fd int directory = open(path_parent(path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return directory < 0 || fsync(directory) < 0 ? fail_errno("write %s to the disk", path_parent(path)) : 0;
}

static int replace(const char *path, const char *text)
{
	const char *draft = arena_printf("%s.%s~", path, random_name());
	cleanup_fd int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd >= 0 && fd_write_all(fd, text, strlen(text)) == 0 && take_after(fd, path) == 0 && fsync(fd) == 0 &&
	    rename(draft, path) == 0)
		return sync_directory_of(path);

	const int cause = errno;
	unlink(draft);
	errno = cause;
	return fail_errno("write %s", path);
}

static int create(const char *path, const char *text)
{
	if (is_link(path))
		return fail("%s is a link to nothing; create its target, or remove it", path);

	const mode_t mask = umask(022);
	const int made = dir_create(path_parent(path), 0755);
	umask(mask);
	return made < 0 ? -1 : replace(path, text);
}

int engine_file_save(const struct engine_file *file)
{
	if (!file->text)
		return unlink(file->path) < 0 ? fail_errno("remove %s", file->path) : sync_directory_of(file->path);
	if (!file->saved)
		return create(file->path, file->text);

	const char *real = path_real(file->path);
	return real ? replace(real, file->text) : -1;
}
