#include "project/review/protection.h"

#include <fcntl.h>

#include "git/dir.h"
#include "git/merge.h"
#include "guard/classify.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/path.h"
#include "util/text.h"
#include "util/untrusted.h"

/* What a directory means for the things in it. */
struct place {
	bool classified; /* the globs protect it */
	bool listed;     /* it is, or lies in, one of the paths that the guards found at the start */
	bool hooks;      /* likewise for a git directory's hooks */
	bool git_dir;    /* git would take it for one, once everything is applied */
	bool wakes;      /* it is not one yet, but has a real file that git would then obey */
};

struct judge {
	const struct tree *tree;
	const struct oci_kept *kept;
	struct classifier classifier;
	struct place *places; /* one for each change */
};

static bool has(int top, const char *directory, const char *name)
{
	cleanup_fd int found = untrusted_open(top, path_join(directory, name), O_PATH | O_NOFOLLOW);

	return found >= 0;
}

/* With `upper`, either side counts, since any part of the changes may be applied. */
static bool either_has(int real, int upper, const char *directory, const char *name)
{
	return has(real, directory, name) || (upper >= 0 && has(upper, directory, name));
}

static bool is_git_dir(int real, int upper, const char *path)
{
	return either_has(real, upper, path, "HEAD") &&
	       ((either_has(real, upper, path, "objects") && either_has(real, upper, path, "refs")) ||
		either_has(real, upper, path, "commondir"));
}

static void look_for_git(const struct tree *tree, const char *path, struct place *place)
{
	place->git_dir = streq(path_name(path), ".git") || is_git_dir(tree->real, tree->upper, path);
	if (!place->git_dir || is_git_dir(tree->real, -1, path))
		return;

	place->wakes = has(tree->real, path, "config");
	for (const char *const *name = git_dir_trusted; *name; name++)
		place->wakes |= has(tree->real, path, *name);
}

/* What daily work changes there, such as a branch's upstream, runs nothing. */
static bool is_harmless_config(const struct tree *tree, const struct change *change)
{
	struct git_merge merge = { .before = "", .real = "", .held = "", .nested = !change->real.mode };
	struct bytes before, after;

	if (!S_ISREG(change->kept.mode) ||
	    untrusted_read(tree->upper, change->path, GIT_CONFIG_SIZE_MAX, &after) <= 0 ||
	    strlen(after.data) != after.size)
		return false;
	merge.after = after.data;
	if (change->real.mode) {
		if (!S_ISREG(change->real.mode) ||
		    untrusted_read(tree->real, change->path, GIT_CONFIG_SIZE_MAX, &before) <= 0)
			return false;
		merge.before = merge.real = merge.held = before.data;
	}
	return git_merge(&merge) == 0 && streq(merge.new_real, merge.after);
}

static bool steers_git(const struct judge *judge, const struct change *change, const struct place *own)
{
	const struct place *parent = &judge->places[change->parent];
	const char *name = path_name(change->path);
	const bool only_directory = stamp_is_dir(&change->kept) && (!change->real.mode || stamp_is_dir(&change->real));

	if (parent->wakes)
		return true;
	if (own->hooks)
		return !only_directory && !(parent->hooks && text_ends_with(name, ".sample"));
	if (streq(name, ".git"))
		return !only_directory;
	if (parent->git_dir && streq(name, "config"))
		return !is_harmless_config(judge->tree, change);
	return parent->git_dir && strings_contain(strings_from(git_dir_trusted), name);
}

/* A link in place of a directory decides what is at every path below it. */
static bool redirects_listed(const struct judge *judge, const struct change *change, const char *path)
{
	if (S_ISLNK(change->kept.mode))
		list_each (listed, judge->kept->protected)
			if (path_below(*listed, path))
				return true;
	return false;
}

static bool is_protected(struct judge *judge, const struct change *change, struct place *own)
{
	const struct place *parent = &judge->places[change->parent];
	const struct classifier *classifier = &judge->classifier;
	const char *path = path_join(judge->tree->path, change->path);
	const bool directory = stamp_is_dir(change->kept.mode ? &change->kept : &change->real);

	own->classified = (parent->classified || classifier_names(classifier, change->path, directory)) &&
			  (classify(classifier, change->path, directory) & GUARD_PROTECTED);
	own->listed = parent->listed || strings_sorted_contain(judge->kept->protected, path);
	own->hooks = parent->hooks || (parent->git_dir && streq(path_name(path), "hooks"));
	if (stamp_is_dir(&change->kept) || stamp_is_dir(&change->real))
		look_for_git(judge->tree, change->path, own);

	if (!change->differs || globs_cover(classifier->unprotect, change->path, directory))
		return false;
	return own->classified || own->listed || redirects_listed(judge, change, path) ||
	       steers_git(judge, change, own);
}

int protection_mark(struct tree *tree, const struct oci_kept *kept)
{
	struct judge judge = { tree, kept, .places = arena_alloc(tree->changes.count * sizeof(*judge.places)) };

	if (classifier_init(&judge.classifier,
			    &(struct oci_guard_globs){ .protect = kept->protect, .unprotect = kept->unprotect }) < 0)
		return -1;

	look_for_git(tree, ".", &judge.places[0]);
	for (size_t i = 1; i < tree->changes.count; i++) {
		void *mark = arena_mark();

		tree->changes.items[i].protected = is_protected(&judge, &tree->changes.items[i], &judge.places[i]);
		arena_release(mark);
	}
	return 0;
}
