#include <fnmatch.h>
#include <linux/limits.h>
#include <linux/xattr.h>
#include <sys/xattr.h>

#include "setup/setup.h"
#include "util/look.h"
#include "util/random.h"

enum {
	ENGINE_FILE_SIZE_MAX = 1 << 20
};

int engine_config_add(struct engine_config *config, const char *path)
{
	struct bytes content = { 0 };

	if (file_read(AT_FDCWD, path, ENGINE_FILE_SIZE_MAX, &content) < 0 && errno != ENOENT)
		return -1;
	if (content.data && strlen(content.data) != content.size)
		return fail("%s has a NUL in it; save it as UTF-8", path);

	const char *newline = content.data && strstr(content.data, "\r\n") ? "\r\n" : "\n";
	list_push(&config->files, (struct engine_file){ path, content.data, content.data, newline });
	return 0;
}

/* glob(3) is not used, because its expansion of ~ needs the name service, which a static program cannot load. */
int engine_files_matching(const char *pattern, struct strings *paths)
{
	struct strings directories = { 0 };

	if (!strpbrk(pattern, "*?[")) {
		list_push(paths, pattern);
		return 0;
	}
	if (engine_files_matching(path_parent(pattern), &directories) < 0)
		return -1;

	list_each (directory, directories) {
		struct strings names = { 0 };

		if (look_list(AT_FDCWD, *directory, &names) < 0)
			return -1;
		strings_sort_unique(&names);
		list_each (name, names)
			if (fnmatch(path_name(pattern), *name, 0) == 0)
				list_push(paths, path_join(*directory, *name));
	}
	return 0;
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

	/* The new file may have inherited an ACL from the directory that the old file lacks. */
	if (fremovexattr(to, XATTR_NAME_POSIX_ACL_ACCESS) < 0 && errno != ENODATA && errno != ENOTSUP)
		return -1;
	for (const char *name = names; name < names + size; name += strlen(name) + 1) {
		/* These two are signatures of the old content. */
		if (streq(name, XATTR_NAME_IMA) || streq(name, XATTR_NAME_EVM))
			continue;

		/* A file system with one label for all its files shows that label, but refuses to set it. */
		const ssize_t length = fgetxattr(from, name, value, XATTR_SIZE_MAX);
		if (length < 0 || (fsetxattr(to, name, value, (size_t)length, 0) < 0 && errno != ENOTSUP))
			return -1;
	}
	return 0;
}

/* Gives `draft` the owner, mode and attributes of `path`. A new file is readable by all, since rootless engines read
 * it. */
static int copy_metadata(int draft, const char *path)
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

	if (directory < 0 || fsync(directory) < 0)
		return fail_errno("write %s to the disk", path_parent(path));
	return 0;
}

static int replace(const char *path, const char *text)
{
	const char *draft = arena_printf("%s.%s~", path, random_name());
	cleanup_fd int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd >= 0 && fd_write_all(fd, text, strlen(text)) == 0 && copy_metadata(fd, path) == 0 && fsync(fd) == 0 &&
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
	if (made < 0)
		return -1;
	return replace(path, text);
}

int engine_file_save(const struct engine_file *file)
{
	if (!file->text) {
		if (unlink(file->path) < 0)
			return fail_errno("remove %s", file->path);
		return sync_directory_of(file->path);
	}
	if (!file->saved)
		return create(file->path, file->text);

	const char *real = path_real(file->path);
	if (!real)
		return -1;
	return replace(real, file->text);
}

/* The marker is this long because tools such as Ansible mark an operator's own settings with "# BEGIN agent-runc". */
#define BEGIN "# BEGIN " PACKAGE_NAME ": \"" PACKAGE_NAME " setup\""
#define END "# END " PACKAGE_NAME

/* The range includes the newline that we put before the block. Without a block, it is empty and at the end. */
static int find_block(const struct engine_file *file, size_t *start, size_t *end)
{
	const char *text = file->text ? file->text : "";
	const char *first = text_past_byte_order_mark(text);
	const char *begin = text_after(first, BEGIN) ? first : strstr(text, "\n" BEGIN);

	*start = *end = strlen(text);
	if (!begin)
		return 0;

	const char *last = strstr(begin, "\n" END);
	if (!last)
		return fail("%s lacks the line \"" END "\"; put it back after our settings", file->path);
	last += 1 + strcspn(last + 1, "\n");
	*start = (size_t)(begin - text) - (begin > text && begin[-1] == '\r');
	*end = (size_t)(last - text) + (*last == '\n');
	return 0;
}

int block_parse(const struct engine_file *file, enum block_choice choice, struct toml *toml)
{
	struct bytes text = bytes_from(file->text ?: "");
	size_t start = 0, end = 0;

	if (choice == WITHOUT_BLOCK && find_block(file, &start, &end) < 0)
		return -1;

	/* The block is blanked and not cut out, so that an error gives the right line number. */
	for (size_t i = start; i < end; i++)
		if (text.data[i] != '\n')
			text.data[i] = ' ';
	if (toml_parse(text, toml) < 0)
		return fail_within("%s", file->path);
	return 0;
}

int block_parse_all(const struct engine_config *config, enum block_choice choice, struct toml *toml)
{
	*toml = (struct toml){ 0 };
	list_each (file, config->files) {
		struct toml one;

		if (block_parse(file, choice, &one) < 0)
			return -1;
		list_append(toml, one);
	}
	return 0;
}

int block_set(struct engine_file *file, struct strings lines)
{
	const bool starts_file = !file->text || text_after(text_past_byte_order_mark(file->text), BEGIN);
	size_t start, end;

	if (find_block(file, &start, &end) < 0)
		return -1;

	if (lines.count) {
		file->text = file->text ?: "";
		engine_file_splice(file, start, end,
				   arena_printf("%s" BEGIN " rewrites this block.\n%s\n" END "\n",
						starts_file ? "" : "\n", strings_join(lines, "\n")));
	} else if (start != end) {
		bool joins_lines = !starts_file && start > 0 && file->text[start - 1] != '\n' && file->text[end];

		engine_file_splice(file, start, end, joins_lines ? "\n" : "");
		if (starts_file && !*text_past_byte_order_mark(file->text))
			engine_file_drop(file);
	}
	return 0;
}
