#include "project/verdict.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <strings.h>

#include "project/names.h"
#include "project/real.h"
#include "project/review/drafts.h"
#include "util/arena.h"
#include "util/path.h"
#include "util/text.h"

enum {
	INHERITED_TRAITS = 2 * TRAIT_IN_HOOKS - 1,
	HASH_DIGITS_MIN = 40,
};

/* A pattern that guards ignores case, because some file systems do. One that exempts does not. */
static int parse_globs(struct globs *globs, struct strings patterns, bool folds_case)
{
	list_each (pattern, patterns) {
		struct glob glob;

		if (glob_parse(*pattern, &glob) < 0)
			return fail_within("pattern \"%s\"", *pattern);
		glob.folds_case = folds_case;
		list_push(globs, glob);
	}
	return 0;
}

int judge_init(struct judge *judge, struct open_directory top, const struct oci_guard_globs *globs)
{
	*judge = (struct judge){ .top = top, .destination = top.path };
	if (parse_globs(&judge->secrets, strings_from(names_masked), true) < 0 ||
	    parse_globs(&judge->templates, strings_from(names_templates), false) < 0 ||
	    parse_globs(&judge->trusted, strings_from(names_protected), true) < 0 ||
	    parse_globs(&judge->dependencies, strings_from(names_dependencies), false) < 0 ||
	    parse_globs(&judge->worktrees, strings_from(names_worktrees), false) < 0 ||
	    parse_globs(&judge->mask, globs->mask, true) < 0 || parse_globs(&judge->unmask, globs->unmask, false) < 0 ||
	    parse_globs(&judge->protect, globs->protect, true) < 0)
		return -1;
	return parse_globs(&judge->unprotect, globs->unprotect, false);
}

static void free_name(__attribute__((unused)) const char *key, void *name, __attribute__((unused)) void *context)
{
	free(*(char **)name);
}

void judge_release(struct judge *judge)
{
	path_map_each(&judge->hard_links, free_name, NULL);
	path_map_clear(&judge->hard_links);
	path_map_clear(&judge->aliases);
	path_map_clear(&judge->named);
	path_map_clear(&judge->tracked.names);
}

static bool is_named(const char *name, const char *expected)
{
	return strcasecmp(name, expected) == 0;
}

static bool is_named_like_git_dir(const char *name)
{
	const char *extension = strrchr(name, '.');

	return extension && is_named(extension, ".git");
}

/* Git asks this of every git directory. If HEAD cannot be read for another reason than absence, it counts. */
static bool has_valid_head(const struct judge *judge, const char *directory)
{
	struct bytes text;
	struct stat status;
	const char *head = real_join(directory, "HEAD");

	if (fstatat(judge->top.fd, head, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return errno != ENOENT && errno != ENOTDIR && errno != EACCES && errno != ENAMETOOLONG;
	if (!S_ISREG(status.st_mode))
		return S_ISLNK(status.st_mode);
	if (real_read(judge->top, real_host_path(judge->top, head), PATH_MAX, &text) <= 0)
		return true;
	return text_after(text.data, "ref:") || strspn(text.data, "0123456789abcdefABCDEF") >= HASH_DIGITS_MIN;
}

static unsigned alias_traits(const struct judge *judge, const char *path)
{
	const unsigned *traits = path_map_find(&judge->aliases, path);

	return traits ? *traits : 0;
}

struct verdict verdict_of_top(const struct judge *judge)
{
	const char *path = judge->top.path;
	unsigned traits = 0;

	if (has_valid_head(judge, ""))
		traits = TRAIT_IN_GIT | TRAIT_GIT_TOP;
	if (traits && !is_named_like_git_dir(path_name(path)) && !strstr(path, "/.git/"))
		traits |= TRAIT_GIT_BY_HEAD;
	return (struct verdict){ .traits = traits };
}

/* Editors keep a copy of a file as NAME~, #NAME# or .NAME.swp. Returns the path of the original, or NULL. */
static const char *original_of_copy(const char *path)
{
	const char *name = path_name(path), *extension = strrchr(name, '.');
	const size_t length = strlen(name);

	if (length > 1 && name[length - 1] == '~')
		return real_join(real_parent(path), arena_copy(name, length - 1));
	if (length > 2 && name[0] == '#' && name[length - 1] == '#')
		return real_join(real_parent(path), arena_copy(name + 1, length - 2));
	if (name[0] == '.' && extension > name + 1 && text_after(extension, ".sw") && strlen(extension) == 4)
		return real_join(real_parent(path), arena_copy(name + 1, (size_t)(extension - name) - 1));
	return NULL;
}

static bool is_copy_of_masked(const struct judge *judge, const char *path)
{
	const char *original = original_of_copy(path);

	if (!original || globs_match(judge->unmask, original, false))
		return false;
	return globs_match(judge->mask, original, false) ||
	       (alias_traits(judge, original) & (TRAIT_MASKED | TRAIT_SECRET));
}

static bool any_under_way(struct globs globs, const char *path)
{
	list_each (glob, globs)
		if (glob_is_under_way(glob, path))
			return true;
	return false;
}

/* A link may stand for a directory, and then decides what the host finds at every path below it. */
static unsigned traits_by_name(const struct judge *judge, unsigned traits, const char *path, mode_t type)
{
	const bool link = S_ISLNK(type), directory = S_ISDIR(type) || link;
	const bool own = !(traits & TRAIT_DEPENDENCY);

	if (globs_match(judge->unmask, path, directory))
		traits |= TRAIT_UNMASKED;
	if (globs_match(judge->unprotect, path, directory))
		traits |= TRAIT_UNPROTECTED;
	if (globs_match(judge->mask, path, directory) || (link && any_under_way(judge->mask, path)) ||
	    (S_ISREG(type) && is_copy_of_masked(judge, path)))
		traits |= TRAIT_MASKED;
	if (globs_match(judge->protect, path, directory) || (link && any_under_way(judge->protect, path)))
		traits |= TRAIT_PROTECTED;
	if (own && (globs_match(judge->trusted, path, directory) || (link && any_under_way(judge->trusted, path))))
		traits |= TRAIT_TRUSTED;

	if (!S_ISDIR(type)) {
		if (own && globs_match(judge->secrets, path, false))
			traits |= TRAIT_SECRET;
		if ((traits & TRAIT_SECRET) && globs_match(judge->templates, path, false))
			traits &= ~(unsigned)TRAIT_SECRET;
		return traits;
	}
	if (globs_match(judge->worktrees, path, true))
		traits &= ~(unsigned)TRAIT_TRUSTED;
	if (globs_match(judge->dependencies, path, true))
		traits |= TRAIT_DEPENDENCY;
	return traits;
}

static unsigned git_traits_of_directory(const struct judge *judge, unsigned parent, const char *path)
{
	const char *name = path_name(path);

	if (!(parent & TRAIT_IN_GIT)) {
		if (is_named_like_git_dir(name))
			return TRAIT_IN_GIT | TRAIT_GIT_TOP;
		return has_valid_head(judge, path) ? TRAIT_IN_GIT | TRAIT_GIT_TOP | TRAIT_GIT_BY_HEAD : 0;
	}
	/* Without a "refs" of its own, no directory among the branches can be a repository. */
	if (parent & TRAIT_IN_REFS)
		return is_named(name, "refs") ? TRAIT_PROTECTED : 0;
	if ((parent & (TRAIT_GIT_TOP | TRAIT_GIT_LOGS)) && streq(name, "refs"))
		return TRAIT_IN_REFS;
	if ((parent & TRAIT_GIT_TOP) && streq(name, "logs"))
		return TRAIT_GIT_LOGS;
	/* A directory in the place of a hook or of one of these files would make the host's git fail. */
	if ((parent & TRAIT_IN_HOOKS) || is_named(name, "commondir") || is_named(name, "config.worktree"))
		return TRAIT_PROTECTED;
	return is_named(name, "hooks") ? TRAIT_IN_HOOKS : 0;
}

static struct verdict checked_by_content(struct verdict verdict, enum git_file kind, mode_t type)
{
	if (S_ISREG(type))
		verdict.git_file = kind;
	verdict.guard = GUARD_PROTECTED;
	return verdict;
}

/*
 * An unfinished rebase, cherry-pick or "git am" keeps its options for whoever continues it. A merge strategy is the
 * name of a program, and an option of "git apply" can name a file to write.
 */
static bool holds_saved_options(const char *name)
{
	return is_named(name, "strategy") || is_named(name, "opts") || is_named(name, "apply-opt");
}

/* Git's lock file and an editor's copy hold the same logins as the configuration. "config-fix" may be a branch. */
static bool is_copy_of_config(const char *name)
{
	const char *rest = text_after(name + (*name == '.' || *name == '#'), "config");

	return rest && (strchr(".~#", *rest) || text_after(rest, "___"));
}

/* Git writes a file's next version as NAME.lock, which must be as private as the file itself. */
static bool is_lock_of_included_config(const struct judge *judge, const char *path)
{
	return text_ends_with(path, ".lock") &&
	       (alias_traits(judge, arena_copy(path, strlen(path) - strlen(".lock"))) & TRAIT_CONFIG);
}

/* The verdict that git's own layout gives to anything but a directory. */
static struct verdict judge_git_file(const struct judge *judge, struct verdict verdict, unsigned parent,
				     const char *path, mode_t type)
{
	const char *name = path_name(path);
	const bool in_git = parent & TRAIT_IN_GIT, among_branches = parent & TRAIT_IN_REFS;

	if (is_named(name, ".git"))
		return checked_by_content(verdict, name == path ? GIT_FILE_NONE : GIT_FILE_POINTER, type);
	if (is_named(name, "commondir"))
		return checked_by_content(verdict, GIT_FILE_COMMONDIR, type);
	if (in_git && !among_branches && (is_named(name, "config") || is_named(name, "config.worktree")))
		verdict.traits |= TRAIT_CONFIG;
	if (verdict.traits & TRAIT_CONFIG)
		return checked_by_content(verdict, GIT_FILE_CONFIG, type);
	if (is_lock_of_included_config(judge, path))
		verdict.guard = GUARD_MASKED;

	if (streq(name, "HEAD") && (!in_git || (parent & TRAIT_GIT_BY_HEAD)))
		verdict.guard = GUARD_PROTECTED;
	if (!in_git)
		return verdict;
	if (is_named(name, "git-rebase-todo"))
		return checked_by_content(verdict, GIT_FILE_TODO, type);

	const bool hook = (parent & TRAIT_IN_HOOKS) && !(S_ISREG(type) && text_ends_with(name, ".sample"));
	if (hook || (S_ISLNK(type) && !among_branches && is_named(name, "hooks")))
		verdict.traits |= TRAIT_PROTECTED;
	if (S_ISLNK(type) || (among_branches && is_named(name, "refs")))
		verdict.guard = GUARD_PROTECTED;
	if (!among_branches && holds_saved_options(name))
		verdict.guard = GUARD_PROTECTED;
	if (!among_branches && !(parent & TRAIT_IN_HOOKS) && is_copy_of_config(name))
		verdict.guard = GUARD_MASKED;
	return verdict;
}

static enum guard guard_of_secret(struct judge *judge, const char *path)
{
	if (tracked_is_public(&judge->tracked, judge->top, path))
		return GUARD_NONE;
	/* It is public only as it stands, so a change to it is held: that would mask it. */
	return tracked_compare(judge->top, path) == GIT_UNMODIFIED ? GUARD_PROTECTED : GUARD_MASKED;
}

static struct verdict at_least(struct verdict verdict, enum guard guard)
{
	if (guard > verdict.guard)
		verdict.guard = guard;
	return verdict;
}

struct verdict verdict_in(struct judge *judge, struct verdict parent, const char *path, mode_t type)
{
	struct verdict verdict = { .traits = traits_by_name(
					   judge, (parent.traits & INHERITED_TRAITS) | alias_traits(judge, path), path,
					   type) };

	if (S_ISDIR(type))
		verdict.traits |= git_traits_of_directory(judge, parent.traits, path);
	else
		verdict = judge_git_file(judge, verdict, parent.traits, path, type);

	const unsigned traits = verdict.traits;
	if ((traits & (TRAIT_PROTECTED | TRAIT_TRUSTED)) || (S_ISLNK(type) && (traits & TRAIT_ON_THE_WAY)))
		verdict = at_least(verdict, GUARD_PROTECTED);
	/* An apply builds any file under such a name, and may do so while a sandbox runs. */
	if (text_after(path_name(path), DRAFT_PREFIX))
		return (struct verdict){ GUARD_MASKED, .traits = TRAIT_MASKED };
	if (traits & TRAIT_UNPROTECTED)
		verdict = (struct verdict){ .traits = traits };
	if (traits & TRAIT_UNMASKED)
		return verdict;

	if (traits & TRAIT_MASKED)
		verdict.guard = GUARD_MASKED;
	else if ((traits & TRAIT_SECRET) && !S_ISDIR(type))
		verdict = at_least(verdict, guard_of_secret(judge, path));
	if (verdict.guard == GUARD_MASKED)
		verdict.git_file = GIT_FILE_NONE;
	return verdict;
}

struct verdict verdict_of(struct judge *judge, const char *path, mode_t type)
{
	struct verdict verdict = verdict_of_top(judge);

	if (!*path)
		return verdict;
	for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/'))
		verdict = verdict_in(judge, verdict, arena_copy(path, (size_t)(slash - path)), S_IFDIR);
	return verdict_in(judge, verdict, path, type);
}

const char *verdict_hard_link_key(const struct stat *status)
{
	return arena_printf("%ju:%ju", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino);
}

struct verdict verdict_with_hard_links(struct judge *judge, struct verdict verdict, const struct stat *status)
{
	struct stat guarded;

	if (!S_ISREG(status->st_mode) || status->st_nlink < 2 || !judge->hard_links.root)
		return verdict;

	/* Inode numbers are used again, so the guarded name must still lead to this file. */
	const char *const *path = path_map_find(&judge->hard_links, verdict_hard_link_key(status));
	if (!path || fstatat(judge->top.fd, *path, &guarded, AT_SYMLINK_NOFOLLOW) < 0 ||
	    guarded.st_ino != status->st_ino)
		return verdict;

	const struct verdict other = verdict_of(judge, *path, S_IFREG);
	if (other.git_file == GIT_FILE_CONFIG && verdict.git_file != GIT_FILE_CONFIG)
		return (struct verdict){ GUARD_MASKED, .traits = verdict.traits };
	return at_least(verdict, other.guard);
}

static bool progress_agrees(struct globs globs, const char *first, const char *second)
{
	list_each (glob, globs)
		if (glob_progress(glob, first) != glob_progress(glob, second))
			return false;
	return true;
}

struct search {
	const struct judge *judge;
	const char *directory;
	bool found;
};

static void look_for_name_below(const char *path, __attribute__((unused)) void *value, void *context)
{
	struct search *search = context;
	const char *rest = text_after(path, search->directory);

	search->found |= rest && *rest == '/';
}

static bool holds_public_secret(const struct judge *judge, const char *directory)
{
	struct search search = { judge, directory, false };

	path_map_each(&judge->tracked.names, look_for_name_below, &search);
	return search.found;
}

static void look_for_link_below(__attribute__((unused)) const char *key, void *name, void *context)
{
	struct search *search = context;
	const char *path = *(char **)name, *rest = text_after(path, search->directory);
	struct stat status;

	if (rest && *rest == '/' && fstatat(search->judge->top.fd, path, &status, AT_SYMLINK_NOFOLLOW) == 0)
		search->found |= status.st_nlink > 1;
}

/* The other names of a guarded file are guarded only while that file is at its known path. */
static bool holds_hard_link(const struct judge *judge, const char *directory)
{
	struct search search = { judge, directory, false };

	path_map_each(&judge->hard_links, look_for_link_below, &search);
	return search.found;
}

/* From another place, the relative path in "commondir" could lead to a configuration that is an ordinary file. */
static bool git_dir_depends_on_place(const struct judge *judge, const char *first, const char *second)
{
	struct stat status;

	return !streq(real_parent(first), real_parent(second)) &&
	       fstatat(judge->top.fd, real_join(first, "commondir"), &status, AT_SYMLINK_NOFOLLOW) == 0;
}

bool verdicts_agree_below(const struct judge *judge, const char *first, struct verdict first_verdict,
			  const char *second, struct verdict second_verdict)
{
	const struct globs all[] = { judge->secrets,      judge->templates, judge->trusted,
				     judge->dependencies, judge->worktrees, judge->mask,
				     judge->unmask,       judge->protect,   judge->unprotect };

	/* A git directory by its HEAD stays one wherever it goes. */
	const unsigned by_head = TRAIT_IN_GIT | TRAIT_GIT_TOP | TRAIT_GIT_BY_HEAD;
	if ((first_verdict.traits & TRAIT_GIT_BY_HEAD) && !(second_verdict.traits & TRAIT_IN_GIT))
		second_verdict.traits |= by_head;

	if (first_verdict.traits != second_verdict.traits || (first_verdict.traits & TRAIT_ON_THE_WAY) ||
	    holds_public_secret(judge, first) || holds_public_secret(judge, second) || holds_hard_link(judge, first))
		return false;
	if ((first_verdict.traits & TRAIT_IN_GIT) && git_dir_depends_on_place(judge, first, second))
		return false;
	array_each (globs, all)
		if (!progress_agrees(*globs, first, second))
			return false;
	return true;
}
