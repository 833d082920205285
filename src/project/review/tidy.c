#include "project/review/tidy.h"

#include <fcntl.h>
#include <sys/xattr.h>

#include "project/review/layer.h"
#include "util/cleanup.h"
#include "util/fail.h"
#include "util/file.h"
#include "util/path.h"
#include "util/text.h"
#include "util/untrusted.h"

/* Replaces an opaque directory by a plain one that holds a whiteout for each real file. */
static int make_explicit(const struct tree *tree, struct change *change)
{
	if (change->opaque) {
		cleanup_fd int directory = untrusted_open(tree->upper, change->path, O_RDONLY | O_DIRECTORY);
		if (directory < 0)
			return -1;
		return fremovexattr(directory, OVERLAY_XATTR("opaque"));
	}
	if (change->in_upper || !stamp_is_dir(&tree->changes.items[change->parent].kept))
		return 0;

	cleanup_fd int parent = untrusted_open_parent(tree->upper, change->path);
	if (parent < 0 || (mknodat(parent, path_name(change->path), S_IFCHR, 0) < 0 && errno != EEXIST))
		return -1;
	change->in_upper = true;
	return 0;
}

/* Removes a copy that equals the real file. A directory stays if changes are left in it. */
static int prune(const struct tree *tree, struct change *change)
{
	/* Without its own copy of a masked file, a sandbox would see an empty one. */
	if (change->differs || !change->in_upper || (change->masked && S_ISREG(change->kept.mode)))
		return 0;

	cleanup_fd int parent = untrusted_open_parent(tree->upper, change->path);
	if (parent < 0 || unlinkat(parent, path_name(change->path), stamp_is_dir(&change->kept) ? AT_REMOVEDIR : 0) < 0)
		return errno == ENOTEMPTY ? 0 : -1;
	change->in_upper = false;
	return 0;
}

static int children_first(struct tree *tree, int (*step)(const struct tree *, struct change *))
{
	for (struct change *change = &tree->changes.items[tree->changes.count - 1]; change > tree->changes.items;
	     change--)
		if (step(tree, change) < 0)
			return fail_errno("clean up %s in the overlay's upper directory", change->path);
	return 0;
}

static int write_ledger(const struct tree *tree)
{
	struct ledger ledger = { 0 };

	/*
	 * A path inside a directory that the host lacks needs no line, since no line means that it did not exist. Any
	 * other path needs one, or the next run would take the real file as it is by then for the base.
	 */
	list_each (change, tree->changes) {
		const bool all_new = !change->base.mode && !stamp_is_dir(&tree->changes.items[change->parent].real);

		if (change != tree->changes.items && (change->differs || change->in_upper) && !all_new)
			list_push(&ledger, (struct ledger_line){ change->path, change->base });
	}
	return ledger_save(tree->overlay, ledger);
}

/* Git's lock on its configuration is masked, so it lands among the held changes, and stays if git is killed. */
static void forget_stale_locks(struct tree *tree)
{
	list_each (change, tree->changes) {
		const char *name = path_name(change->path);

		if (change->masked && change->git_data && text_after(name, "config") && text_ends_with(name, ".lock"))
			change->differs = change->masked = false;
	}
}

int tidy_upper(struct tree *tree)
{
	forget_stale_locks(tree);
	if (tree_remove(tree->overlay, LAYER_TEMPORARY) < 0 || children_first(tree, make_explicit) < 0 ||
	    children_first(tree, prune) < 0)
		return -1;
	return write_ledger(tree);
}
