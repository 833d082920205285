#include "review/outset.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "review/content.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/path.h"

#define CENSUS "census"

enum {
	/* Some 10,000 files. Reading a larger one would make the start grow with the project. */
	INDEX_SIZE_MAX = 1 << 20
};

static void add_index(struct census *census, int top, const char *tree, const char *path)
{
	struct stat status;

	if (fstatat(top, path, &status, AT_SYMLINK_NOFOLLOW) == 0 && status.st_size <= INDEX_SIZE_MAX)
		census_add(census, tree, path, content_staged(top, path));
}

/* A tree is a project, or the git directory of a project that is a worktree. */
static void add_indexes(struct census *census, const char *tree)
{
	struct strings names;

	cleanup_fd int top = open(tree, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (top < 0)
		return;

	add_index(census, top, tree, ".git/index");
	if (dir_list(top, "worktrees", &names) == 0)
		list_each (name, names)
			add_index(census, top, tree, arena_printf("worktrees/%s/index", *name));
}

int outset_save(const struct sandbox *sandbox)
{
	const struct oci_kept *kept = &sandbox->record.kept;
	struct census census = census_from(kept->census);

	list_each (tree, kept->trees)
		add_indexes(&census, *tree);

	const struct bytes bytes = census_bytes(census);
	return bytes.size ? file_replace(sandbox->dir, CENSUS, bytes.data, bytes.size, 0600) : 0;
}

struct census outset_load(const struct sandbox *sandbox)
{
	struct bytes bytes;

	return sandbox->record.since.set && file_read(sandbox->dir, CENSUS, SIZE_MAX / 2, &bytes) == 0
		       ? census_from(bytes)
		       : (struct census){ 0 };
}

int outset_remove(const struct sandbox *sandbox)
{
	return tree_remove(sandbox->dir, CENSUS);
}
