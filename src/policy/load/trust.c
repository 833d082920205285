/*
 * A record is the format version, the project's path and the content, and it counts only if it equals
 * what we would write now. So the hash in its name need not be strong, and any damage withdraws it.
 */
#include "policy/load/trust.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "policy/host/kept.h"
#include "policy/load/layer.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/hash.h"
#include "util/path.h"
#include "util/text.h"

enum {
	RECORD_FORMAT = 1
};

const char *project_check(const char *path, struct sensitive *sensitive)
{
	const char *absolute = path[0] == '/' ? path : path_real(path);
	struct host_path project;

	if (!absolute || host_path_inspect(absolute, &project) < 0)
		return NULL;
	if (!S_ISDIR(project.status.st_mode))
		return fail_null("the project %s is not a directory", path);

	const char *exposed = exposure_of(sensitive, &project, true);
	if (exposed)
		return fail_null("refusing %s as the project, which would expose %s; start from the project's own "
				 "directory, or name that with the key project",
				 project.real, exposed);
	return project.real;
}

int project_file_read(const char *project, struct bytes *content)
{
	const char *path = path_join(project, PROJECT_FILE);
	struct stat status;

	*content = (struct bytes){ 0 };

	/* A link could make us read, and quote, any file of the host's. */
	cleanup_fd int found = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	if (found < 0 && errno == ENOENT)
		return 0;
	if (found < 0 || fstat(found, &status) < 0)
		return fail_errno("open %s", path);
	if (!S_ISREG(status.st_mode))
		return fail("%s is not a regular file; replace or remove it", path);

	cleanup_fd int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (fd < 0)
		return fail_errno("open %s", path);
	return fd_read_all(fd, path, POLICY_FILE_SIZE_MAX, content);
}

static const char *record_name(const char *project)
{
	return arena_printf("%016" PRIx64, hash_bytes(HASH_START, project, strlen(project)));
}

static struct bytes record_of(const char *project, struct bytes content)
{
	const char *head = arena_printf("format %d\n%zu %s\n", RECORD_FORMAT, strlen(project), project);
	struct bytes record = { .size = strlen(head) + content.size };

	record.data = arena_alloc(record.size + 1);
	memcpy(stpcpy(record.data, head), content.data, content.size);
	return record;
}

static int record_write_to(enum kept_store store, const char *kind, const char *project, struct bytes record)
{
	cleanup_fd int dir = kept_open(store, kind);

	return dir < 0 ? -1 : file_replace(dir, record_name(project), record.data, record.size, 0600);
}

static int record_write(const char *kind, const char *project, struct bytes content)
{
	struct bytes record = record_of(project, content);
	const char *seen_by_engines = kept_path(KEPT_USER_DEFAULT, kind);

	if (record_write_to(KEPT_USER, kind, project, record) < 0)
		return -1;
	if (!seen_by_engines || streq(seen_by_engines, kept_path(KEPT_USER, kind)))
		return 0;
	return record_write_to(KEPT_USER_DEFAULT, kind, project, record);
}

static bool record_holds(const char *kind, const char *project, struct bytes content)
{
	const char *dir = kept_path(KEPT_USER, kind);
	struct bytes expected = record_of(project, content), kept;

	return dir && file_read(AT_FDCWD, path_join(dir, record_name(project)), expected.size, &kept) == 0 &&
	       kept.size == expected.size && memcmp(kept.data, expected.data, kept.size) == 0;
}

int project_mark(const char *project)
{
	return record_write("marked", project, (struct bytes){ "", 0 });
}

bool project_is_marked(const char *project)
{
	return record_holds("marked", project, (struct bytes){ "", 0 });
}

int project_trust(const char *project, struct bytes content)
{
	return record_write("trusted", project, content);
}

bool project_is_trusted(const char *project, struct bytes content)
{
	return record_holds("trusted", project, content);
}
