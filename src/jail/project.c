/*
 * The default project is the top of git's working tree. A sandbox can make a repository in any directory that it may
 * write, and that must not widen the next run. So each such directory gets a record, which says whether it was a
 * working tree before any jail could write it. A record is a symbolic link, named by project_key, that holds one word.
 */
#include <stdlib.h>
#include <unistd.h>

#include "git/dir.h"
#include "jail/jail.h"
#include "jail/steps.h"
#include "policy/host/kept.h"
#include "policy/load/trust.h"
#include "project/key.h"
#include "util/cleanup.h"
#include "util/look.h"
#include "util/path.h"
#include "util/text.h"

#define RECORDS "writable"
#define WORKING_TREE "working-tree"
#define PLAIN "plain"

/* Returns 1, 0 or -1. */
static int has_entry(const char *directory, const char *name)
{
	return look_status(AT_FDCWD, path_join(directory, name), NULL, AT_SYMLINK_NOFOLLOW);
}

/* Sets *word to the directory's record, or to NULL. */
static int read_record(const char *records, const char *directory, const char **word)
{
	char target[sizeof(WORKING_TREE) + 1] = "";
	const char *key = project_key(directory);

	*word = NULL;
	if (!key)
		return -1;
	if (readlink(path_join(records, key), target, sizeof(target) - 1) < 0)
		return errno == ENOENT ? 0 : fail_errno("read %s/%s", records, key);
	*word = streq(target, WORKING_TREE) ? WORKING_TREE : PLAIN;
	return 0;
}

/* Returns 1 if a jail can have made the repository at `top`, or 0 or -1. */
static int may_be_planted(const char *top)
{
	const char *records = kept_path(KEPT_USER, RECORDS), *word;

	if (!records || read_record(records, top, &word) < 0)
		return -1;
	if (word)
		return streq(word, PLAIN);

	for (const char *above = path_parent(top); !word && !streq(above, "/"); above = path_parent(above))
		if (read_record(records, above, &word) < 0)
			return -1;
	return word != NULL;
}

/* Sets *top as git would find it, or to NULL. Like git, this stays on one file system and with one owner. */
static int find_top(const char *directory, const char **top)
{
	const struct strings ceilings = strings_split(getenv("GIT_CEILING_DIRECTORIES") ?: "", ":");
	struct stat start, status;

	*top = NULL;
	if (stat(directory, &start) < 0)
		return fail_errno("look at %s", directory);
	for (const char *above = directory; !streq(above, "/"); above = path_parent(above)) {
		int found = look_status(AT_FDCWD, above, &status, 0);

		if (found <= 0 || status.st_dev != start.st_dev)
			return found;
		found = has_entry(above, ".git");
		if (found > 0 && status.st_uid == start.st_uid && !(status.st_mode & S_ISVTX))
			*top = above;
		if (found || strings_contain(ceilings, path_parent(above)))
			return found;
	}
	return 0;
}

const char *jail_default_project(const char *directory, struct sensitive *sensitive, const char **untrusted_top)
{
	const char *top, *exposed;
	struct host_path found;

	*untrusted_top = NULL;
	if (find_top(directory, &top) < 0)
		return NULL;
	if (!top || streq(top, directory) || !git_dir_of(top) || !git_dir_is_one(git_dir_of(top)))
		return directory;

	/* A directory with a policy file is a project of its own, whose masks would otherwise be lost. */
	int has_policy = has_entry(directory, PROJECT_FILE);
	if (has_policy < 0 || host_path_inspect(top, &found) < 0 ||
	    exposure_find(sensitive, &found, true, &exposed) < 0)
		return NULL;
	if (has_policy || exposed)
		return directory;

	int planted = may_be_planted(top);
	if (planted < 0)
		return NULL;
	if (planted)
		*untrusted_top = top;
	return planted ? directory : top;
}

static int record(const char *records, const char *directory, bool confirmed)
{
	const char *word;

	if (read_record(records, directory, &word) < 0)
		return -1;
	if (word && (!confirmed || streq(word, WORKING_TREE)))
		return 0;

	const char *key = project_key(directory);
	int is_tree = has_entry(directory, ".git");
	if (!key || is_tree < 0)
		return -1;
	if (word && !is_tree)
		return 0;

	cleanup_fd int fd = kept_open(KEPT_USER, RECORDS);
	if (fd < 0)
		return -1;
	if (word)
		(void)unlinkat(fd, key, 0);
	if (symlinkat(is_tree ? WORKING_TREE : PLAIN, fd, key) < 0 && errno != EEXIST)
		return fail_errno("create %s/%s", records, key);
	return 0;
}

int jail_record_writable(const struct jail *jail)
{
	const char *records = kept_path(KEPT_USER, RECORDS);
	struct stat status;

	/* With --project from below, the user says that the working tree is theirs. */
	bool confirmed = json_map_get(jail->request.flags, "project") && !jail->request.mcp_server &&
			 !text_empty(path_below(jail->directory, jail->project));

	if (jail->policy->lockdown)
		return 0;
	if (!records)
		return -1;
	list_each (path, jail->writable) {
		int found = look_status(AT_FDCWD, *path, &status, 0);

		if (found < 0)
			return -1;
		if (found && S_ISDIR(status.st_mode) &&
		    record(records, *path, confirmed && streq(*path, jail->project)) < 0)
			return -1;
	}
	return 0;
}
