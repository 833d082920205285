/*
 * A record is the format version, the project's path and the content, and it counts only if it equals
 * what we would write now. So the hash in its name need not be strong, and any damage withdraws it.
 */
#include "policy/load/trust.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "policy/host/engine.h"
#include "policy/host/kept.h"
#include "policy/load/layer.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/hash.h"
#include "util/look.h"
#include "util/path.h"
#include "util/text.h"
#include "util/untrusted.h"

enum {
	RECORD_FORMAT = 1,
	RECORD_SIZE_MAX = 16 << 20,
};

const char *project_check(const char *path, struct sensitive *sensitive)
{
	const char *absolute = path[0] == '/' ? path : path_real(path);
	struct host_path project;

	if (!absolute || host_path_inspect(absolute, &project) < 0)
		return NULL;
	if (!S_ISDIR(project.status.st_mode))
		return fail_null("the project %s is not a directory", path);

	const char *exposed;
	if (exposure_find(sensitive, &project, true, &exposed) < 0)
		return NULL;
	if (exposed)
		return fail_null("refusing %s as the project, which would expose %s; start from the project's own "
				 "directory, or name that with the key project",
				 project.real, exposed);
	return project.real;
}

int directory_has_sign_of_project(const char *directory)
{
	static const char *const signs[] = { ".git", PROJECT_FILE, ".env", ".envrc" };

	array_each (sign, signs) {
		int found = look_status(AT_FDCWD, path_join(directory, *sign), NULL, AT_SYMLINK_NOFOLLOW);

		if (found != 0)
			return found;
	}
	return 0;
}

int project_file_read(const char *project, struct bytes *content)
{
	/* No link is followed, since one could make us read, and quote in a message, any file of the host's. */
	int found = untrusted_read(AT_FDCWD, path_join(project, PROJECT_FILE), POLICY_FILE_SIZE_MAX, content);

	if (found == 0)
		*content = (struct bytes){ 0 };
	return found < 0 ? -1 : 0;
}

static const char *record_file_name(const char *project)
{
	return arena_printf("%016" PRIx64, hash_bytes(HASH_START, project, strlen(project)));
}

static struct bytes record_text(const char *project, struct bytes content)
{
	const char *head = arena_printf("format %d\n%zu %s\n", RECORD_FORMAT, strlen(project), project);
	struct buffer record = { 0 };

	buffer_put(&record, head, strlen(head));
	buffer_put(&record, content.data, content.size);
	return record.bytes;
}

static int write_record_to(enum kept_store store, const char *kind, const char *project, struct bytes record)
{
	cleanup_fd int dir = kept_open(store, kind);

	if (dir < 0)
		return -1;
	return file_replace(dir, record_file_name(project), record.data, record.size, 0600);
}

/* Podman does not pass on XDG_STATE_HOME, so the record also goes to the default state directory. */
static int write_record(const char *kind, const char *project, struct bytes content)
{
	struct bytes record = record_text(project, content);
	const char *seen_by_engines = kept_path(KEPT_USER_DEFAULT, kind);

	if (write_record_to(KEPT_USER, kind, project, record) < 0)
		return -1;
	if (!seen_by_engines || streq(seen_by_engines, kept_path(KEPT_USER, kind)))
		return 0;
	return write_record_to(KEPT_USER_DEFAULT, kind, project, record);
}

/* Returns 1, 0 if the record is absent or differs, or -1. */
static int has_record_in(const char *dir, const char *project, struct bytes content)
{
	struct bytes expected = record_text(project, content), kept;

	if (!dir)
		return 0;

	int found = look_read(AT_FDCWD, path_join(dir, record_file_name(project)), RECORD_SIZE_MAX, &kept);
	if (found <= 0)
		return found;
	return kept.size == expected.size && memcmp(kept.data, expected.data, kept.size) == 0;
}

static int has_record(const char *kind, const char *project, struct bytes content)
{
	return has_record_in(kept_path(KEPT_USER, kind), project, content);
}

int project_mark(const char *project)
{
	return write_record("marked", project, (struct bytes){ "", 0 });
}

int project_is_marked(const char *project)
{
	return has_record("marked", project, (struct bytes){ "", 0 });
}

int project_trust(const char *project, struct bytes content)
{
	return write_record("trusted", project, content);
}

/* A record that cannot be read grants nothing. */
bool project_is_trusted(const char *project, struct bytes content)
{
	return has_record("trusted", project, content) > 0;
}

bool project_is_trusted_by_owner(const char *project, struct bytes content, const char *socket)
{
	struct stat status;

	if (!socket || !host_is_root() || stat(project, &status) < 0 || !engine_admits(socket, status.st_uid))
		return false;

	const char *home = host_home_of(status.st_uid);
	return home && has_record_in(path_join(home, KEPT_PATH_IN_HOME "/trusted"), project, content) > 0;
}

int remote_trust(const char *repository, const char *name, const char *fingerprint)
{
	return write_record("remotes", arena_printf("%s//%s", repository, name), bytes_from(fingerprint));
}

bool remote_is_trusted(const char *repository, const char *name, const char *fingerprint)
{
	return has_record("remotes", arena_printf("%s//%s", repository, name), bytes_from(fingerprint));
}
