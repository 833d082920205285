#include "project/scan.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "git/config.h"
#include "git/dir.h"
#include "project/real.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/look.h"
#include "util/path.h"
#include "util/text.h"

enum {
	CONFIG_FILES_MAX = 256, /* for one working tree, with all that they include */
	ALIAS_DEPTH_MAX = 40,
	DIRECTORIES_BETWEEN_QUESTIONS = 64,
	PASSED_TO_TARGET = TRAIT_MASKED | TRAIT_PROTECTED | TRAIT_SECRET | TRAIT_CONFIG,
};

struct directory {
	const char *path;
	struct verdict verdict;
};

struct search {
	struct judge *judge;
	struct LIST(struct directory) queue;
	struct strings guarded, sockets;
};

/* Returns whether the path lacked any of the traits. */
static bool add_traits(struct judge *judge, const char *path, unsigned traits)
{
	unsigned *known = path_map_add(&judge->aliases, path, sizeof(*known));
	const bool added = (*known & traits) != traits;

	*known |= traits;
	judge->generation += added;
	return added;
}

static int note_step(const struct path_step *step, void *context)
{
	struct judge *judge = context;
	const char *path = path_below(step->path, judge->top.path);

	if (!text_empty(path))
		add_traits(judge, path, TRAIT_ON_THE_WAY);
	return 0;
}

int scan_guard_way(struct judge *judge, const char *host_path, const char **end)
{
	*end = NULL;
	return path_walk_via(judge->top, host_path, note_step, judge, end) < 0 ? look_failed(host_path) : 0;
}

/* A new alias may have hard links, or be a directory whose links lead to further aliases. */
static int scan_alias(struct judge *judge, const char *path, mode_t type)
{
	static unsigned depth;
	const struct verdict verdict = verdict_of(judge, path, type);

	if (depth == ALIAS_DEPTH_MAX)
		return fail("more than %d guarded links lead from one to the next, up to %s; remove some, or use the "
			    "key unprotect",
			    ALIAS_DEPTH_MAX, real_host_path(judge->top, path));
	depth++;
	int result = S_ISDIR(type) ? scan_directory(judge, path, verdict) : scan_path(judge, path, type, verdict);
	depth--;
	return result;
}

/* Gives the traits to what a host path leads to, and guards the way there. Sets *end to that host path, or to NULL. */
static int add_alias(struct judge *judge, const char *host_path, unsigned traits, const char **end)
{
	struct stat status;

	if (scan_guard_way(judge, host_path, end) < 0)
		return -1;

	const char *path = *end ? path_below(*end, judge->top.path) : NULL;
	if (text_empty(path))
		return 0;

	int exists = look_status(judge->top.fd, path, &status, AT_SYMLINK_NOFOLLOW);
	if (exists < 0)
		return -1;
	if (!add_traits(judge, path, traits) || !exists || (traits & TRAIT_CONFIG))
		return 0;
	return scan_alias(judge, path, status.st_mode);
}

/* Returns 1 if a host path leads to an existing ordinary file of the project, and else 0, or -1. */
static int leads_to_ordinary_file(struct judge *judge, const char *host_path)
{
	struct stat status;
	const char *end;

	if (scan_guard_way(judge, host_path, &end) < 0)
		return -1;

	const char *path = end ? path_below(end, judge->top.path) : NULL;
	const int exists = text_empty(path) ? 0 : look_status(judge->top.fd, path, &status, AT_SYMLINK_NOFOLLOW);
	if (exists <= 0)
		return exists;
	return verdict_of(judge, path, status.st_mode).guard == GUARD_NONE;
}

static const char *expand(const char *directory, const char *written)
{
	const char *home = getenv("HOME"), *in_home = text_after(written, "~/");

	return in_home && home ? path_join(home, in_home) : git_path_from(directory, written);
}

/* Makes the file an alias, unless its own name guards it already. Returns 1, or 0 if there is no such file, or -1. */
static int read_config(struct judge *judge, const char *host_path, struct bytes *text)
{
	const char *path = streq(path_clean(host_path), host_path) ? path_below(host_path, judge->top.path) : NULL;
	const char *end;

	if (!text_empty(path) && (verdict_of(judge, path, S_IFREG).traits & TRAIT_CONFIG)) {
		int found = real_read(judge->top, host_path, GIT_CONFIG_SIZE_MAX, text);

		if (found)
			return found;
	}
	if (add_alias(judge, host_path, TRAIT_CONFIG, &end) < 0)
		return -1;
	return end ? real_read(judge->top, end, GIT_CONFIG_SIZE_MAX, text) : 0;
}

static bool is_directory_of_project(const struct judge *judge, const char *written)
{
	struct stat status;

	return fstatat(judge->top.fd, written, &status, 0) == 0 && S_ISDIR(status.st_mode);
}

/* Appends the hooks and programs that the files name, and that the files which they include do. */
static int read_configs(struct judge *judge, struct strings files, struct strings *named)
{
	for (size_t i = 0; i < files.count && i < CONFIG_FILES_MAX; i++) {
		struct git_settings settings;
		struct bytes text;
		int found = read_config(judge, files.items[i], &text);

		if (found < 0)
			return -1;
		/* Git itself stops at a configuration that it cannot parse. */
		if (!found || git_config_parse(text, &settings) < 0)
			continue;

		/* Git checks files out wherever this path leads. */
		const char *working_tree = git_config_value(settings, "core", NULL, "worktree"), *end;
		if (working_tree &&
		    scan_guard_way(judge, git_path_from(path_parent(files.items[i]), working_tree), &end) < 0)
			return -1;

		const struct git_named_files names = git_config_named_files(settings);
		list_append(named, names.hook_directories);
		/* A word of a command line may only look like a path, as "origin/main" or a directory of sources does.
		 */
		list_each (program, names.programs)
			if (!is_directory_of_project(judge, *program))
				list_push(named, *program);
		list_each (include, names.includes)
			list_push(&files, expand(path_parent(files.items[i]), *include));
	}
	return 0;
}

/* Only the files that exist are listed, since the names of the others are guarded anyway. */
static int list_configs(const struct judge *judge, const char *git_dir, struct strings *files)
{
	const char *common;

	if (real_read_pointer(judge->top, path_join(git_dir, "commondir"), "", &common) < 0)
		return -1;

	const char *const candidates[] = { path_join(common ? common : git_dir, "config"),
					   path_join(git_dir, "config.worktree") };
	array_each (file, candidates) {
		cleanup_fd int fd = real_open(judge->top, *file, O_PATH | O_NOFOLLOW);

		if (fd >= 0 || errno == ELOOP)
			list_push(files, *file);
		else if (look_failed(*file) < 0)
			return -1;
	}
	return 0;
}

static int protect_named(struct judge *judge, const char *working_tree, struct strings named)
{
	const char *end;

	list_each (written, named)
		if (add_alias(judge, expand(working_tree, *written), TRAIT_PROTECTED, &end) < 0)
			return -1;
	return 0;
}

static void collect_path(const char *path, __attribute__((unused)) void *value, void *paths)
{
	list_push((struct strings *)paths, path);
}

static int list_named(struct judge *judge, const char *git_dir, struct strings *named)
{
	struct strings files = { 0 };

	path_map_each(&judge->named, collect_path, named);
	if (list_configs(judge, git_dir, &files) < 0)
		return -1;
	return read_configs(judge, files, named);
}

static int scan_working_tree(struct judge *judge, const char *working_tree, const char *git_dir)
{
	struct strings named = { 0 };

	if (list_named(judge, git_dir, &named) < 0)
		return -1;
	return protect_named(judge, working_tree, named);
}

int scan_new_working_tree(struct judge *judge, const char *working_tree, const char *git_dir)
{
	struct strings named = { 0 };

	if (list_named(judge, git_dir, &named) < 0)
		return -1;
	list_each (written, named) {
		const int exposed = leads_to_ordinary_file(judge, expand(working_tree, *written));

		if (exposed)
			return exposed;
	}
	return protect_named(judge, working_tree, named);
}

int scan_settings(struct judge *judge, struct strings config_files)
{
	struct strings files = { 0 }, named = { 0 };
	const char *working_tree, *git_dir, *end;

	list_append(&files, config_files);
	if (real_find_repository(judge->top, judge->top.path, &working_tree, &git_dir) < 0 ||
	    (git_dir && list_configs(judge, git_dir, &files) < 0) || read_configs(judge, files, &named) < 0)
		return -1;

	judge->had_repository = git_dir && streq(working_tree, judge->top.path);
	/* Under another name it would pass for a nested repository, in which more settings are harmless. */
	if (judge->had_repository && scan_guard_way(judge, git_dir, &end) < 0)
		return -1;
	list_each (written, named)
		path_map_add(&judge->named, *written, 0);
	if (protect_named(judge, git_dir ? working_tree : judge->top.path, named) < 0)
		return -1;
	return 0;
}

static int scan_dot_git(struct judge *judge, const char *working_tree)
{
	const char *git_dir;

	if (real_git_dir_of(judge->top, working_tree, &git_dir) < 0)
		return -1;
	if (git_dir && scan_working_tree(judge, working_tree, git_dir) < 0)
		return -1;
	return 0;
}

/* Git runs the hooks of a bare repository in the git directory itself. */
static int scan_config(struct judge *judge, const char *host_path)
{
	const char *git_dir = path_parent(host_path);
	const char *working_tree = streq(path_name(git_dir), ".git") ? path_parent(git_dir) : git_dir;

	if (scan_working_tree(judge, working_tree, git_dir) < 0)
		return -1;
	return 0;
}

/* Git prunes a worktree whose directory it cannot find, unless the worktree is locked. */
static int scan_back_pointer(struct judge *judge, const char *path)
{
	const char *target;

	if (real_read_pointer(judge->top, real_host_path(judge->top, path), "", &target) < 0)
		return -1;
	if (target && !path_below(target, judge->destination))
		add_traits(judge, real_join(real_parent(path), "locked"), TRAIT_WORKTREE_LOCK);
	return 0;
}

/* A file with one name is recorded too, since no event on that name tells when the user gives it a second. */
static int scan_hard_links(struct judge *judge, const char *path)
{
	struct stat status;
	int found = look_status(judge->top.fd, path, &status, AT_SYMLINK_NOFOLLOW);

	if (found <= 0)
		return found;

	char **known = path_map_add(&judge->hard_links, verdict_hard_link_key(&status), sizeof(*known));
	if (*known && status.st_nlink > 1 &&
	    verdict_of(judge, *known, S_IFREG).guard > verdict_of(judge, path, S_IFREG).guard)
		return 0;
	free(*known);
	*known = lasting_strdup(path);
	return 0;
}

static int scan_link(struct judge *judge, const char *path, struct verdict verdict)
{
	unsigned traits = verdict.traits & PASSED_TO_TARGET;
	const char *end;

	if (verdict.traits & TRAIT_TRUSTED)
		traits |= TRAIT_PROTECTED;
	if (verdict.traits & TRAIT_UNMASKED)
		traits &= ~(unsigned)(TRAIT_MASKED | TRAIT_SECRET);
	if (verdict.traits & TRAIT_UNPROTECTED)
		traits &= ~(unsigned)(TRAIT_PROTECTED | TRAIT_CONFIG);
	if (!traits && verdict.guard == GUARD_NONE)
		return 0;
	if (add_alias(judge, real_host_path(judge->top, path), traits, &end) < 0)
		return -1;
	return 0;
}

int scan_path(struct judge *judge, const char *path, mode_t type, struct verdict verdict)
{
	const char *name = path_name(path);

	if (streq(name, ".git") && scan_dot_git(judge, real_host_path(judge->top, real_parent(path))) < 0)
		return -1;
	if (S_ISLNK(type))
		return scan_link(judge, path, verdict);
	if (!S_ISREG(type))
		return 0;

	if (verdict.traits & TRAIT_IN_GIT) {
		if (streq(name, "gitdir"))
			return scan_back_pointer(judge, path);
		if (verdict.git_file == GIT_FILE_CONFIG && scan_config(judge, real_host_path(judge->top, path)) < 0)
			return -1;
	} else if (verdict.git_file == GIT_FILE_CONFIG && scan_dot_git(judge, judge->top.path) < 0) {
		return -1;
	}
	return verdict.guard == GUARD_NONE ? 0 : scan_hard_links(judge, path);
}

/* These directories are large, and nothing in them can name an alias. */
static bool is_skipped(struct verdict parent, const char *name, struct verdict verdict)
{
	if (verdict.traits & (TRAIT_DEPENDENCY | TRAIT_IN_REFS | TRAIT_GIT_LOGS))
		return true;
	if ((verdict.traits & TRAIT_UNMASKED) && (verdict.traits & TRAIT_UNPROTECTED))
		return true;
	return (parent.traits & TRAIT_IN_GIT) && (streq(name, "objects") || streq(name, "lfs"));
}

static int visit_entry(struct search *search, const struct directory *parent, int fd, const struct dirent *entry)
{
	struct stat status = { .st_mode = DTTOIF((mode_t)entry->d_type) };
	char path[PATH_MAX];

	if (snprintf(path, sizeof(path), "%s%s%s", parent->path, *parent->path ? "/" : "", entry->d_name) >= PATH_MAX)
		return 0;
	if (entry->d_type == DT_UNKNOWN && look_status(fd, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return -1;

	const struct verdict verdict = verdict_in(search->judge, parent->verdict, path, status.st_mode);
	if (verdict.guard > parent->verdict.guard || (S_ISDIR(status.st_mode) && (verdict.traits & TRAIT_IN_HOOKS)))
		list_push(&search->guarded, arena_strdup(path));
	if (S_ISSOCK(status.st_mode))
		list_push(&search->sockets, real_host_path(search->judge->top, path));
	if (S_ISDIR(status.st_mode) && !is_skipped(parent->verdict, entry->d_name, verdict))
		list_push(&search->queue, (struct directory){ arena_strdup(path), verdict });
	return scan_path(search->judge, path, status.st_mode, verdict);
}

static int visit_directory(struct search *search, struct directory directory)
{
	const struct open_directory top = search->judge->top;
	const char *host_path = real_host_path(top, directory.path);
	int fd = real_open(top, host_path, O_RDONLY | O_DIRECTORY);
	cleanup_dir DIR *dir = fd < 0 ? NULL : fdopendir(fd);

	if (!dir) {
		close_fd(&fd);
		return look_failed(host_path);
	}
	for (const struct dirent *entry = dir_next(dir); entry; entry = dir_next(dir))
		if (visit_entry(search, &directory, fd, entry) < 0)
			return -1;
	return errno ? look_failed(host_path) : 0;
}

int scan_directory(struct judge *judge, const char *path, struct verdict verdict)
{
	return visit_directory(&(struct search){ .judge = judge }, (struct directory){ path, verdict });
}

int scan_subtree(struct judge *judge, const char *path, struct verdict verdict)
{
	struct search search = { .judge = judge };

	if (!(verdict.traits & TRAIT_DEPENDENCY))
		list_push(&search.queue, (struct directory){ path, verdict });
	for (size_t i = 0; i < search.queue.count; i++)
		if (visit_directory(&search, search.queue.items[i]) < 0)
			return -1;
	return 0;
}

struct stale_keys {
	const struct judge *judge;
	struct strings keys;
};

static bool leads_to_key(const struct judge *judge, const char *path, const char *key)
{
	struct stat status;

	return fstatat(judge->top.fd, path, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
	       streq(verdict_hard_link_key(&status), key);
}

static void collect_stale_key(const char *key, void *name, void *context)
{
	struct stale_keys *stale = context;

	if (!leads_to_key(stale->judge, *(char **)name, key))
		list_push(&stale->keys, arena_strdup(key));
}

static void forget_stale_hard_links(struct judge *judge)
{
	struct stale_keys stale = { .judge = judge };

	path_map_each(&judge->hard_links, collect_stale_key, &stale);
	list_each (key, stale.keys) {
		free(*(char **)path_map_find(&judge->hard_links, *key));
		path_map_remove(&judge->hard_links, *key);
	}
}

int scan_if_moved(struct judge *judge, const struct stat *status)
{
	const char *key = S_ISREG(status->st_mode) ? verdict_hard_link_key(status) : NULL;
	char *const *known = key ? path_map_find(&judge->hard_links, key) : NULL;

	if (!known || leads_to_key(judge, *known, key))
		return 0;

	/* After an editor's save, some other file soon gets the old inode number. That is not worth a search. */
	const char *directory = real_host_path(judge->top, real_parent(*known));
	cleanup_fd int still_there = real_open(judge->top, directory, O_PATH | O_DIRECTORY);
	if (still_there >= 0 && status->st_nlink < 2 && !path_map_find(&judge->aliases, *known))
		return 0;

	forget_stale_hard_links(judge);
	return scan_subtree(judge, "", verdict_of_top(judge)) < 0 ? -1 : 1;
}

/* An alias may have been found after the search had passed it, and an earlier verdict may no longer hold. */
static int list_guarded(struct judge *judge, struct strings candidates, struct strings *guarded)
{
	path_map_each(&judge->aliases, collect_path, &candidates);
	strings_sort_unique(&candidates);
	list_each (path, candidates) {
		struct stat status;
		int found = look_status(judge->top.fd, *path, &status, AT_SYMLINK_NOFOLLOW);

		if (found < 0)
			return -1;
		if (!found)
			continue;

		const struct verdict parent = verdict_of(judge, real_parent(*path), S_IFDIR);
		const struct verdict verdict = verdict_in(judge, parent, *path, status.st_mode);
		const bool hooks =
			(verdict.traits & ~parent.traits & TRAIT_IN_HOOKS) && !(verdict.traits & TRAIT_UNPROTECTED);
		if (hooks || (verdict.guard > parent.guard && !(parent.traits & TRAIT_IN_HOOKS)))
			list_push(guarded, *path);
	}
	return 0;
}

int scan_project(struct judge *judge, struct scan *scan)
{
	struct search search = { .judge = judge };
	size_t done = 0;

	list_push(&search.queue, (struct directory){ "", verdict_of_top(judge) });
	for (; done < search.queue.count && (!scan->directories_max || done < scan->directories_max); done++) {
		if (scan->gives_up && done % DIRECTORIES_BETWEEN_QUESTIONS == 0 && scan->gives_up())
			return 0;
		if (visit_directory(&search, search.queue.items[done]) < 0)
			return -1;
	}
	scan->sockets = search.sockets;
	scan->complete = done == search.queue.count;
	return list_guarded(judge, search.guarded, &scan->guarded);
}
