#include "project/review/commits.h"

#include <fcntl.h>

#include "git/index.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/path.h"
#include "util/text.h"
#include "util/untrusted.h"

enum {
	REFS_SIZE_MAX = 256 << 20
};

static bool real_has(const struct tree *tree, const struct change *directory, const char *name)
{
	cleanup_fd int found = untrusted_open(tree->real, path_join(directory->path, name), O_PATH | O_NOFOLLOW);

	return found >= 0;
}

static bool is_repository(const struct tree *tree, const struct change *change)
{
	const bool may_be = change == tree->changes.items || change->git_data;

	return may_be && stamp_is_dir(&change->real) && real_has(tree, change, "HEAD") &&
	       real_has(tree, change, "objects");
}

/* The path of a change in the real repository that holds it. */
static const char *in_repository(const struct tree *tree, const struct change *change)
{
	const struct change *repository = change->repository;

	return repository == tree->changes.items ? change->path : path_below(change->path, repository->path);
}

/* Git rebuilds the other files there from these. */
static bool holds_objects(const char *path)
{
	return path_below(path, "objects") && !text_after(path, "objects/info/") && !strstr(path, "multi-pack-index");
}

/* Whether the file is a ref or a reflog. A remote's refs are left out, since a fetch brings them back. */
static bool names_commits(const char *path)
{
	const char *worktree = text_after(path, "worktrees/");

	if (worktree && strchr(worktree, '/'))
		path = strchr(worktree, '/') + 1;
	path = text_after(path, "logs/") ?: path;
	if (text_after(path, "refs/"))
		return !text_after(path, "refs/remotes/");
	return streq(path, "HEAD") || streq(path, "packed-refs") || text_after(path, "reftable/");
}

void commits_protect(struct tree *tree)
{
	list_each (change, tree->changes) {
		change->repository = tree->changes.items[change->parent].repository;
		if (is_repository(tree, change))
			change->repository = change;
		if (!change->repository || change->obstacle)
			continue;

		const char *path = in_repository(tree, change);
		change->names_commits = !stamp_is_dir(&change->real) && names_commits(path);
		if (!stamp_is_dir(&change->repository->kept))
			change->spared = "a whole repository, with its commits";
		else if (change->real.mode && holds_objects(path))
			change->differs = false;

		/* Nothing can be put below a real object. */
		const struct change *parent = &tree->changes.items[change->parent];
		if (!parent->differs && !stamp_is_dir(&parent->real))
			change->differs = false;
	}
}

/* Adds every object id in a file. In packed-refs, a remote's refs are passed over. */
static int read_ids(int top, const struct change *change, const struct stamp *side, struct strings *ids)
{
	struct bytes text;

	if (!S_ISREG(side->mode))
		return 0;

	const int found = untrusted_read(top, change->path, REFS_SIZE_MAX, &text);
	if (found <= 0)
		return found;
	for (const char *word = text.data; *word; word += strspn(word, " \t\n")) {
		const size_t length = strcspn(word, " \t\n");
		const bool has_length = length == 2 * (size_t)GIT_SHA1_SIZE || length == 2 * (size_t)GIT_SHA256_SIZE;

		if (has_length && strspn(word, "0123456789abcdef") == length && strspn(word, "0") < length &&
		    !text_after(word + length, " refs/remotes/"))
			list_push(ids, arena_copy(word, length));
		word += length;
	}
	return 0;
}

/* Old lines of a reflog expire in daily work, but those of the stash are the user's only way to that work. */
static bool holds_tips(const char *path)
{
	return !(text_after(path, "logs/") || strstr(path, "/logs/HEAD")) || streq(path, "logs/refs/stash");
}

/* When root applies, what it makes in a repository belongs to that repository's owner. */
static int give_to_owner(int directory, const char *name, const struct change *repository)
{
	if (geteuid() != 0)
		return 0;
	return fchownat(directory, name, repository->real.uid, repository->real.gid, AT_SYMLINK_NOFOLLOW);
}

static int write_ref(const struct tree *tree, const struct change *repository, const char *id)
{
	const char *path = path_join(repository->path, COMMITS_SAVED_REFS), *text = arena_printf("%s\n", id);

	cleanup_fd int refs = untrusted_open_parent(tree->real, path);
	if (refs < 0 || (mkdirat(refs, path_name(path), 0755) < 0 && errno != EEXIST))
		return fail_errno("create %s", path);

	cleanup_fd int directory = untrusted_open(tree->real, path, O_RDONLY | O_DIRECTORY);
	if (directory < 0 || file_replace(directory, id, text, strlen(text), 0644) < 0 ||
	    give_to_owner(refs, path_name(path), repository) < 0 || give_to_owner(directory, id, repository) < 0)
		return fail_errno("write %s/%s", path, id);
	return untrusted_sync(directory, id);
}

static int save_in(const struct tree *tree, const struct change *repository, struct strings *saved)
{
	struct strings before = { 0 }, after = { 0 };

	list_each (change, tree->changes) {
		if (!change->chosen || change->repository != repository || !change->names_commits)
			continue;
		if (holds_tips(in_repository(tree, change)) && read_ids(tree->real, change, &change->real, &before) < 0)
			return -1;
		if (read_ids(tree->upper, change, &change->kept, &after) < 0)
			return -1;
	}

	strings_sort_unique(&before);
	strings_sort_unique(&after);
	list_each (id, before) {
		if (strings_sorted_contain(after, *id))
			continue;
		if (write_ref(tree, repository, *id) < 0)
			return -1;
		list_push(saved, *id);
	}
	return 0;
}

int commits_save(const struct tree *tree, struct strings *saved)
{
	list_each (change, tree->changes)
		if (change->repository == change && !change->spared && save_in(tree, change, saved) < 0)
			return -1;
	return 0;
}
