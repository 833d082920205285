#include "project/review/drafts.h"

#include "util/cleanup.h"
#include "util/path.h"
#include "util/random.h"
#include "util/text.h"
#include "util/untrusted.h"

#define LIST_FILE "drafts"

const char *draft_path(const char *path)
{
	return arena_printf("%.*s" DRAFT_PREFIX "%s", (int)(path_name(path) - path), path, random_name());
}

int drafts_record(const struct tree *tree, struct strings paths)
{
	struct buffer list = { 0 };

	if (!paths.count)
		return 0;
	list_each (path, paths)
		buffer_put(&list, *path, strlen(*path) + 1);
	if (file_replace(tree->overlay, LIST_FILE, list.bytes.data, list.bytes.size, 0600) < 0 ||
	    untrusted_sync(tree->overlay, LIST_FILE) < 0)
		return -1;
	return untrusted_sync(tree->overlay, ".");
}

int drafts_remove(const struct tree *tree)
{
	struct bytes list;

	int found = file_read_optional(tree->overlay, LIST_FILE, SIZE_MAX / 2, &list);
	if (found <= 0)
		return found;

	for (const char *path = list.data; path < list.data + list.size; path += strlen(path) + 1) {
		cleanup_fd int parent = untrusted_open_parent(tree->real, path);

		if (parent >= 0 && text_after(path_name(path), DRAFT_PREFIX) &&
		    tree_remove(parent, path_name(path)) < 0)
			return -1;
	}
	return tree_remove(tree->overlay, LIST_FILE);
}
