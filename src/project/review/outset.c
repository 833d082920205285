#include "project/review/outset.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>

#include "git/staged.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/path.h"

#define CENSUS "census"
#define PATHS "paths"

static void add_indexes(struct census *census, const char *tree, struct strings git_dirs, const char *store)
{
	cleanup_fd int top = open(tree, O_PATH | O_DIRECTORY | O_CLOEXEC);

	list_each (git_dir, git_dirs) {
		const char *index = path_below(path_join(*git_dir, "index"), tree);
		const char *memory = arena_printf("%s/walks/%016" PRIx64 "-index.v1", store, census_key(*git_dir, ""));

		if (index)
			census_add(census, tree, index, staged_digest_remembered(top, index, memory));
	}
}

int outset_save(const struct sandbox *sandbox, const char *store)
{
	const struct oci_kept *kept = &sandbox->record.kept;
	const struct bytes paths = kept->outset.paths;
	struct census census = census_from(kept->outset.directories);

	list_each (tree, kept->trees)
		add_indexes(&census, *tree, kept->outset.git_dirs, store);
	if (!census.count)
		return 0;

	const struct bytes lines = census_bytes(census);
	if (file_replace(sandbox->dir, PATHS, paths.data, paths.size, 0600) < 0)
		return -1;
	return file_replace(sandbox->dir, CENSUS, lines.data, lines.size, 0600);
}

struct outset outset_load(const struct sandbox *sandbox)
{
	struct outset outset = { .sandbox = sandbox };
	struct bytes lines;

	if (sandbox->record.since.set && file_read(sandbox->dir, CENSUS, SIZE_MAX / 2, &lines) == 0)
		outset.census = census_from(lines);
	return outset;
}

static int by_value(const void *a, const void *b)
{
	const uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;

	return (first > second) - (first < second);
}

/* After a crash the file may be empty. */
static bool load_paths(struct outset *outset)
{
	struct bytes keys;

	if (!outset->tried_paths && file_read(outset->sandbox->dir, PATHS, SIZE_MAX / 2, &keys) == 0) {
		outset->paths = (void *)keys.data;
		outset->path_count = keys.size / sizeof(*outset->paths);
		qsort(outset->paths, outset->path_count, sizeof(*outset->paths), by_value);
	}
	outset->tried_paths = true;
	return outset->path_count;
}

bool outset_knows(struct outset *outset, const char *tree, const char *path, bool *existed)
{
	const uint64_t *searched = census_find(outset->census, tree, path_parent(path));
	const uint64_t key = census_key(tree, path);

	if (!searched || !*searched || !load_paths(outset))
		return false;
	*existed = bsearch(&key, outset->paths, outset->path_count, sizeof(key), by_value);
	return true;
}

int outset_remove(const struct sandbox *sandbox)
{
	return tree_remove(sandbox->dir, CENSUS) < 0 ? -1 : tree_remove(sandbox->dir, PATHS);
}
