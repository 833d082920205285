#include "project/review/tidy.h"

#include <fcntl.h>
#include <sys/xattr.h>

#include "project/review/ledger.h"
#include "util/cleanup.h"
#include "util/fail.h"
#include "util/path.h"
#include "util/untrusted.h"

static int make_explicit(const struct tree *tree, struct change *change)
{
	if (change->opaque) {
		cleanup_fd int directory = untrusted_open(tree->upper, change->path, O_RDONLY | O_DIRECTORY);
		return directory < 0 ? -1 : fremovexattr(directory, OVERLAY_XATTR("opaque"));
	}
	if (change->in_layer || !stamp_is_dir(&tree->changes.items[change->parent].kept))
		return 0;

	cleanup_fd int parent = untrusted_open_parent(tree->upper, change->path);
	change->in_layer = true;
	return parent < 0 || (mknodat(parent, path_name(change->path), S_IFCHR, 0) < 0 && errno != EEXIST) ? -1 : 0;
}

static int prune(const struct tree *tree, struct change *change)
{
	if (change->differs || !change->in_layer)
		return 0;

	cleanup_fd int parent = untrusted_open_parent(tree->upper, change->path);
	if (parent < 0 || unlinkat(parent, path_name(change->path), stamp_is_dir(&change->kept) ? AT_REMOVEDIR : 0) < 0)
		return errno == ENOTEMPTY ? 0 : -1;
	change->in_layer = false;
	return 0;
}

static int children_first(struct tree *tree, int (*step)(const struct tree *, struct change *))
{
	for (struct change *change = &tree->changes.items[tree->changes.count - 1]; change > tree->changes.items;
	     change--)
		if (step(tree, change) < 0)
			return fail_errno("tidy the layer at %s", change->path);
	return 0;
}

static int write_ledger(const struct tree *tree)
{
	struct ledger ledger = { 0 };

	/* Below a new directory, silence says enough. Elsewhere a later run would judge the path anew. */
	list_each (change, tree->changes) {
		const bool all_new = !change->base.mode && !stamp_is_dir(&tree->changes.items[change->parent].real);

		if (change != tree->changes.items && (change->differs || change->in_layer) && !all_new)
			list_push(&ledger, (struct ledger_line){ change->path, change->base });
	}
	return ledger_save(tree->layer, ledger);
}

int tidy_layer(struct tree *tree)
{
	return children_first(tree, make_explicit) < 0 || children_first(tree, prune) < 0 ? -1 : write_ledger(tree);
}
