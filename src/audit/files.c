#include "audit/files.h"

#include <sys/sysinfo.h>
#include <time.h>

#include "audit/audit.h"

enum {
	NAME_ID_MAX = 200, /* a longer id is cut in the file's name, and is whole in its lines */
	EXITS_PER_PRUNE = 256,
	TAIL_SIZE = 4096,
};

int audit_files_open(const char *directory, const char *created, const char *id)
{
	const char *name = arena_printf("%s_%.*s" AUDIT_SUFFIX, created, NAME_ID_MAX, id);

	cleanup_fd int dir = dir_open_private(directory);
	if (dir < 0)
		return -1;

	int log = openat(dir, name, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
	if (log < 0)
		return fail_errno("create a file in %s", directory);
	return log;
}

bool audit_files_match(const char *name, const char *prefix)
{
	const char *id = strchr(name, '_');

	return id && text_ends_with(id, AUDIT_SUFFIX) && !strncmp(id + 1, prefix, strnlen(prefix, NAME_ID_MAX));
}

int audit_files_list(int directory, const char *prefix, struct strings *names)
{
	struct strings all;

	if (dir_list(directory, ".", &all) < 0)
		return -1;

	*names = (struct strings){ 0 };
	list_each (name, all)
		if (audit_files_match(*name, prefix))
			list_push(names, *name);
	strings_sort_unique(names);
	return 0;
}

bool audit_files_prune_due(int log)
{
	return lseek(log, 0, SEEK_END) > AUDIT_LARGE_LOG || arc4random_uniform(EXITS_PER_PRUNE) == 0;
}

/* A quotation mark in a value is escaped, so no text from a sandbox can pass for an exit line. */
static bool has_exit_line(int directory, const char *name, off_t size)
{
	static const char mark[] = "\"event\":\"exit\"";
	char tail[TAIL_SIZE];

	cleanup_fd int log = openat(directory, name, O_RDONLY | O_CLOEXEC);
	ssize_t count = pread(log, tail, sizeof(tail), size > TAIL_SIZE ? size - TAIL_SIZE : 0);
	return count > 0 && memmem(tail, (size_t)count, mark, strlen(mark));
}

int audit_files_prune(const char *directory)
{
	struct sysinfo machine;
	struct strings names;
	off_t large_bytes = 0;

	cleanup_fd int dir = dir_open_private(directory);
	if (dir < 0 || audit_files_list(dir, "", &names) < 0)
		return -1;
	if (sysinfo(&machine) < 0)
		return fail_errno("read the time of boot");

	const time_t boot = time(NULL) - machine.uptime;
	for (size_t newer = 0; newer < names.count; newer++) {
		const char *name = names.items[names.count - 1 - newer];
		struct stat status;

		if (fstatat(dir, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
			continue;

		bool large = status.st_size > AUDIT_LARGE_LOG;
		large_bytes += large ? status.st_size : 0;
		if (newer < AUDIT_LOGS_KEPT && !(large && large_bytes > AUDIT_LARGE_LOGS_BYTES))
			continue;

		bool has_ended = status.st_mtime < boot || has_exit_line(dir, name, status.st_size);
		if (has_ended && unlinkat(dir, name, 0) < 0 && errno != ENOENT)
			return fail_errno("remove the old audit log %s/%s", directory, name);
	}
	return 0;
}
