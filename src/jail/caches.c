#include "jail/caches.h"

#include <fts.h>
#include <time.h>

#include "jail/file_tree.h"
#include "jail/tools.h"
#include "policy/host/kept.h"
#include "policy/rules/mounts.h"
#include "project/key.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/lock.h"
#include "util/look.h"
#include "util/path.h"
#include "util/text.h"

#define CACHES "caches"

/* This file's time says when caches with many files were last measured. */
#define MEASURED "measured"

enum {
	MANY_FILES = 2000,
	MEASURE_EVERY = 60 * 60,
	UNUSED_MAX = 30 * 24 * 60 * 60,
};

static const char *directory_of(const char *project)
{
	const char *caches = kept_path(KEPT_USER, CACHES), *key = caches ? project_key(project) : NULL;

	return key ? path_join(caches, key) : NULL;
}

/*
 * A run whose changes may be thrown away must leave nothing for the next, and an MCP server must not run code that the
 * agent has cached. A named sandbox keeps its whole home anyway, and a guest's tools cannot map the host's files.
 * The key disk promises a cap at every moment, which caches do not have.
 */
static bool keeps_caches(const struct jail *jail)
{
	const struct policy *policy = jail->policy;

	return policy->caches.number && policy->project_mode.number > PROJECT_REVIEW && !jail->request.mcp_server &&
	       !policy->name.text && !jail->vm && !policy->disk.number;
}

/* Whether the jail has something of the host's at, above or below `path`. */
static bool is_taken(const struct jail *jail, const char *path)
{
	list_each (mount, jail->config.mounts)
		if (path_below(mount->destination, path) ||
		    (streq(mount->type, "symlink") && path_below(path, mount->destination)))
			return true;
	list_each (listed, jail->listed)
		if (path_below(listed->written, path))
			return true;
	return file_tree_shows(jail, path) || path_below(jail->project, path);
}

/* Each mount slows the start, so a cache gets one only if its tool seems to be in use. Returns 1, 0 or -1. */
static int is_in_use(const struct jail *jail, const char *path, struct strings signs)
{
	int found = look_status(AT_FDCWD, path, NULL, 0);

	list_each (sign, signs) {
		if (!found)
			found = look_status(AT_FDCWD, path_join(jail->project, *sign), NULL, AT_SYMLINK_NOFOLLOW);
		if (!found && !streq(jail->directory, jail->project))
			found = look_status(AT_FDCWD, path_join(jail->directory, *sign), NULL, AT_SYMLINK_NOFOLLOW);
	}
	return found;
}

int caches_plan(struct jail *jail)
{
	if (!keeps_caches(jail))
		return 0;

	list_each (line, tools_cache) {
		const char *in_home = line->subjects.items[0] + strlen("~/"), *path = path_join(jail->home, in_home);
		int in_use = is_in_use(jail, path, line->details);

		if (in_use < 0)
			return -1;
		if (!in_use || is_taken(jail, path))
			continue;

		jail->caches = jail->caches ?: directory_of(jail->project);
		if (!jail->caches)
			return -1;

		const char *source = path_join(jail->caches, strings_join(strings_split(in_home, "./"), "-"));
		file_tree_add(jail, path, "bind", source, strings_of("bind", "rprivate", "nosuid", "nodev"));
		changes_add(&jail->changes, "caches", jail->policy->caches.layer, "%s is kept in %s", path, source);
	}
	return 0;
}

/* Returns 1 if the directory is gone, 0 if a jail uses it, or -1. */
static int remove_unless_used(const char *directory)
{
	cleanup_fd int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0)
		return errno == ENOENT ? 1 : fail_errno("open %s", directory);
	if (lock_try(fd) < 0)
		return errno == EWOULDBLOCK ? 0 : fail_errno("lock %s", directory);
	if (tree_remove(AT_FDCWD, directory) < 0)
		return -1;
	return 1;
}

static bool is_older(const char *path, time_t seconds)
{
	struct stat status;

	return stat(path, &status) < 0 || time(NULL) - status.st_mtime > seconds;
}

/* Projects come and go, so the caches of those that no jail has used for a month are removed. */
static void remove_abandoned(const char *caches)
{
	struct strings names = { 0 };

	(void)look_list(AT_FDCWD, caches, &names);
	list_each (name, names)
		if (is_older(path_join(caches, *name), UNUSED_MAX))
			(void)remove_unless_used(path_join(caches, *name));
}

static int open_locked(const char *directory)
{
	struct stat status;

	cleanup_fd int fd = dir_open_private(directory);
	if (fd < 0)
		return -1;

	cleanup_fd int lock = openat(fd, ".", O_RDONLY | O_CLOEXEC);
	if (lock < 0 || lock_shared(lock) < 0 || fstat(lock, &status) < 0)
		return fail_errno("lock %s", directory);

	/* The directory was removed while this waited for the lock. */
	if (status.st_nlink == 0)
		return open_locked(directory);
	return take_fd(&lock);
}

int caches_open(const struct jail *jail)
{
	if (is_older(jail->caches, UNUSED_MAX))
		remove_abandoned(path_parent(jail->caches));

	cleanup_fd int lock = open_locked(jail->caches);
	if (lock < 0)
		return -1;
	list_each (mount, jail->config.mounts)
		if (streq(mount->type, "bind") && path_below(mount->source, jail->caches) &&
		    mkdirat(lock, path_name(mount->source), 0700) < 0 && errno != EEXIST)
			return fail_errno("create %s", mount->source);
	(void)futimens(lock, NULL);
	return take_fd(&lock);
}

/* Counts the files too, as far as it goes. What the sandbox has made unreadable could be of any size. */
static bool exceeds(const char *directory, uint64_t cap, size_t *files)
{
	FTS *walk = fts_open((char *[]){ arena_strdup(directory), NULL }, FTS_PHYSICAL | FTS_XDEV | FTS_NOCHDIR, NULL);
	uint64_t size = 0;

	if (!walk)
		return false;
	for (const FTSENT *entry; size <= cap && (entry = fts_read(walk)); ++*files) {
		if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_NS || entry->fts_info == FTS_ERR)
			size = entry->fts_errno == ENOENT ? size : UINT64_MAX;
		else if (entry->fts_info != FTS_DP)
			size += (uint64_t)entry->fts_statp->st_blocks * S_BLKSIZE;
	}
	fts_close(walk);
	return size > cap;
}

/* Tools cannot cope with a cache that has lost some of its files, so all are removed. */
void caches_enforce_cap(const struct jail *jail)
{
	const struct setting *cap = &jail->policy->cache_size;
	const char *measured = path_join(jail->caches, MEASURED);
	size_t files = 0;

	if (!is_older(measured, MEASURE_EVERY))
		return;
	if (!exceeds(jail->caches, cap->number, &files)) {
		if (files > MANY_FILES)
			(void)file_replace(AT_FDCWD, measured, "", 0, 0600);
		return;
	}

	int removed = remove_unless_used(jail->caches);
	if (removed < 0)
		warning("this project's caches exceed %s, and cannot be emptied: %s", cap->text, fail_message());
	else if (removed)
		notice("emptied this project's caches, which had grown past %s; --cache-size raises that", cap->text);
}

static int clear(const char *directory)
{
	int removed = directory ? remove_unless_used(directory) : -1;

	if (removed == 0)
		return fail("a running jail uses the caches in %s; try again once it has ended", directory);
	return removed;
}

int caches_clear(const char *project)
{
	const char *caches = kept_path(KEPT_USER, CACHES);
	struct strings names;
	int result = 0;

	if (project)
		return clear(directory_of(project));
	if (!caches || look_list(AT_FDCWD, caches, &names) < 0)
		return -1;
	list_each (name, names)
		if (clear(path_join(caches, *name)) < 0)
			result = -1;
	return result;
}
