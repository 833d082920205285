#include "project/review/protection.h"

#include <fcntl.h>

#include "project/git_files.h"
#include "project/key.h"
#include "project/real.h"
#include "project/review/layer.h"
#include "project/scan.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/look.h"
#include "util/path.h"
#include "util/text.h"
#include "util/untrusted.h"

struct marking {
	struct tree *tree;
	const struct sandbox *sandbox;
	struct judge judge;
	dev_t device;
	struct verdict *directories; /* for each change, the verdict on a directory at its path */
};

/* The servers of the project view remember there which files with a secret's name are public. */
static int load_tracked(struct marking *marking)
{
	const struct sandbox *sandbox = marking->sandbox;
	const char *key = sandbox->held ? sandbox->name : project_key(sandbox->record.kept.project);

	if (!key)
		return -1;

	const char *store = arena_printf("%s/" PROJECTS "/%s", path_parent(path_parent(sandbox->path)), key);
	const char *path = arena_printf("%s" LAYER_STATE_SUFFIX, sandbox_layer_path(store, marking->tree->path));
	cleanup_fd int state = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (state < 0 && look_failed(path) < 0)
		return -1;
	return tracked_load(&marking->judge.tracked, marking->judge.top, state);
}

/* Every held change is protected anyway, so for those it only matters whether a real file is masked. */
static bool depends_on_aliases(const struct marking *marking)
{
	list_each (change, marking->tree->changes)
		if (change->differs && (!marking->sandbox->held || (S_ISREG(change->real.mode) && !change->spared)))
			return true;
	return false;
}

static int prepare_judge(struct marking *marking, bool scans)
{
	const struct sandbox_record *record = &marking->sandbox->record;
	const struct oci_guard_globs globs = { record->kept.mask, record->kept.unmask, record->kept.protect,
					       record->kept.unprotect };
	const struct tree *tree = marking->tree;
	struct stat top;

	if (fstat(tree->real, &top) < 0)
		return fail_errno("inspect %s", tree->path);
	marking->device = top.st_dev;
	if (judge_init(&marking->judge, (struct open_directory){ tree->real, tree->path }, &globs) < 0 ||
	    load_tracked(marking) < 0 || scan_settings(&marking->judge, record->git_configs) < 0)
		return -1;
	marking->judge.layer = (struct open_directory){ tree->upper, tree->path };
	return scans ? scan_project(&marking->judge, &(struct scan){ 0 }) : 0;
}

/* A side with no file reads as empty. */
static bool read_git_file(int top, const char *path, const struct stamp *stamp, struct bytes *text)
{
	*text = bytes_from("");
	if (!stamp->mode)
		return true;
	return S_ISREG(stamp->mode) && untrusted_read(top, path, GIT_CONFIG_SIZE_MAX, text) > 0 &&
	       strlen(text->data) == text->size;
}

/* Whether write mode would let this change to one of git's own files through, as it does a branch's upstream. */
static bool is_harmless_git_file(struct marking *marking, const struct change *change, enum git_file kind)
{
	struct judge *judge = &marking->judge;
	struct bytes before, after;

	if (!read_git_file(marking->tree->real, change->path, &change->real, &before) ||
	    !read_git_file(marking->tree->upper, change->path, &change->kept, &after))
		return false;
	if (!change->kept.mode)
		return git_file_may_go(judge, kind, change->path, before);
	if (kind != GIT_FILE_CONFIG)
		return git_file_is_harmless(judge, kind, change->path, after);

	struct git_merge merge = { .before = before.data, after.data, .real = before.data, .held = before.data };
	return git_file_merge(judge, change->path, &merge) == 0 && streq(merge.new_real, merge.after);
}

/* The user's git settings may name hooks in every working tree. Returns 1 if a new one would wake existing files. */
static int scan_new_repository(struct marking *marking, const struct change *change)
{
	const char *git_dir = real_host_path(marking->judge.top, change->path);

	if (!streq(path_name(change->path), ".git") || !stamp_is_dir(&change->kept) || stamp_is_dir(&change->real))
		return 0;
	return scan_new_working_tree(&marking->judge, path_parent(git_dir), git_dir);
}

/* Version 0.1.0 stored the paths that it guarded. A link in place of a directory decides what is at each path below. */
static bool is_listed(const struct marking *marking, const struct change *change)
{
	const char *path = path_join(marking->tree->path, change->path);

	list_each (listed, marking->sandbox->record.kept.protected)
		if (path_below(path, *listed) || (S_ISLNK(change->kept.mode) && path_below(*listed, path)))
			return true;
	return false;
}

static struct verdict judge_side(struct marking *marking, const struct change *change, const struct stamp *side)
{
	if (!side->mode)
		return (struct verdict){ 0 };
	return verdict_in(&marking->judge, marking->directories[change->parent], change->path, side->mode & S_IFMT);
}

static struct verdict judge_real(struct marking *marking, const struct change *change)
{
	const struct stamp *real = &change->real;
	const struct stat status = {
		.st_dev = marking->device, .st_ino = real->inode, .st_mode = real->mode, .st_nlink = real->links
	};

	return verdict_with_hard_links(&marking->judge, judge_side(marking, change, real), &status);
}

static void spare_masked_file(struct change *change)
{
	change->spared = "masked: the sandbox never saw your file";

	/* A masked file is in no listing, so its directory is deleted with no line in the ledger for the file. */
	if (!change->kept.mode && !change->base.mode)
		change->base = change->real;
}

static int mark(struct marking *marking, struct change *change)
{
	const struct verdict real = judge_real(marking, change), kept = judge_side(marking, change, &change->kept);
	const struct verdict verdict = kept.guard >= real.guard ? kept : real;
	const bool held = marking->sandbox->held;

	if (stamp_is_dir(&change->real) || stamp_is_dir(&change->kept))
		marking->directories[change - marking->tree->changes.items] =
			judge_side(marking, change, &(struct stamp){ .mode = S_IFDIR });
	change->masked = verdict.guard == GUARD_MASKED;

	/* Among held changes, an ordinary directory is only the way to a guarded file. */
	if (held && stamp_is_dir(&change->kept) && verdict.guard == GUARD_NONE && !change->obstacle &&
	    (!change->real.mode || stamp_is_dir(&change->real)))
		change->differs = false;
	if (!change->differs)
		return 0;
	if (real.guard == GUARD_MASKED && !stamp_is_dir(&change->real))
		spare_masked_file(change);

	const int wakes_hooks = scan_new_repository(marking, change);
	if (wakes_hooks < 0)
		return -1;
	if (held || wakes_hooks || is_listed(marking, change))
		change->protected = true;
	else if (verdict_goes_by_content(verdict))
		change->protected |= !is_harmless_git_file(marking, change, verdict.git_file);
	else
		change->protected |= verdict.guard != GUARD_NONE;
	return 0;
}

/* A new working tree makes aliases of the hooks in it, which changes verdicts that were given earlier. */
static int mark_all(struct marking *marking)
{
	const struct tree *tree = marking->tree;
	unsigned generation;

	marking->directories = arena_alloc(tree->changes.count * sizeof(*marking->directories));
	marking->directories[0] = verdict_of_top(&marking->judge);
	do {
		generation = marking->judge.generation;
		for (size_t i = 1; i < tree->changes.count; i++)
			if (mark(marking, &tree->changes.items[i]) < 0)
				return -1;
	} while (generation != marking->judge.generation);
	return 0;
}

int protection_mark(struct tree *tree, const struct sandbox *sandbox, bool thorough)
{
	struct marking marking = { .tree = tree, .sandbox = sandbox };

	if (tree->changes.count <= 1 || (thorough && !depends_on_aliases(&marking)))
		return 0;

	int result = prepare_judge(&marking, thorough);
	if (result == 0)
		result = mark_all(&marking);
	judge_release(&marking.judge);
	return result;
}
