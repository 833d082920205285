#include "project/review/snapshot.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>

#include "git/staged.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/path.h"

#define VALUES_FILE "census"
#define PATHS_FILE "paths"

static struct snapshot_scan scan;

void snapshot_use_scan(struct snapshot_scan result)
{
	scan = result;
}

static void add_indexes(struct census *census, const char *tree, struct strings git_dirs, const char *store)
{
	cleanup_fd int top = open(tree, O_PATH | O_DIRECTORY | O_CLOEXEC);

	list_each (git_dir, git_dirs) {
		const char *index = path_below(path_join(*git_dir, "index"), tree);
		const char *cache = arena_printf("%s/walks/%016" PRIx64 "-index.v1", store, census_key(*git_dir, ""));

		if (index)
			census_add(census, tree, index, staged_digest_remembered(top, index, cache));
	}
}

int snapshot_save(const struct sandbox *sandbox, const char *store)
{
	const struct oci_kept *kept = &sandbox->record.kept;
	const struct bytes paths = scan.paths;
	struct census census = census_from(scan.directories);

	list_each (tree, kept->trees)
		add_indexes(&census, *tree, scan.git_dirs, store);
	if (!census.count)
		return 0;

	const struct bytes lines = census_bytes(census);
	if (file_replace(sandbox->dir, PATHS_FILE, paths.data, paths.size, 0600) < 0)
		return -1;
	return file_replace(sandbox->dir, VALUES_FILE, lines.data, lines.size, 0600);
}

int snapshot_load(const struct sandbox *sandbox, struct snapshot *snapshot)
{
	struct bytes lines;

	*snapshot = (struct snapshot){ .sandbox = sandbox };
	if (!sandbox->record.since.set)
		return 0;

	int found = file_read_optional(sandbox->dir, VALUES_FILE, SIZE_MAX / 2, &lines);
	if (found <= 0)
		return found;
	snapshot->values = census_from(lines);
	return 0;
}

int snapshot_remove(const struct sandbox *sandbox)
{
	if (tree_remove(sandbox->dir, VALUES_FILE) < 0)
		return -1;
	return tree_remove(sandbox->dir, PATHS_FILE);
}

const uint64_t *snapshot_value(const struct snapshot *snapshot, const char *tree, const char *path)
{
	return census_find(snapshot->values, tree, path);
}

static int by_value(const void *a, const void *b)
{
	const uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;

	return (first > second) - (first < second);
}

static int load_paths(struct snapshot *snapshot)
{
	struct bytes keys;

	snapshot->tried_paths = true;
	int found = file_read_optional(snapshot->sandbox->dir, PATHS_FILE, SIZE_MAX / 2, &keys);
	if (found <= 0)
		return found;

	snapshot->paths = (void *)keys.data;
	snapshot->path_count = keys.size / sizeof(*snapshot->paths);
	qsort(snapshot->paths, snapshot->path_count, sizeof(*snapshot->paths), by_value);
	return 0;
}

enum snapshot_answer snapshot_had(struct snapshot *snapshot, const char *tree, const char *path)
{
	const uint64_t *parent = snapshot_value(snapshot, tree, path_parent(path));
	const uint64_t key = census_key(tree, path);

	if (!parent || !*parent)
		return SNAPSHOT_UNKNOWN;
	if (!snapshot->tried_paths && load_paths(snapshot) < 0)
		return SNAPSHOT_FAILED;

	/* A crash can leave the file of paths empty. */
	if (!snapshot->path_count)
		return SNAPSHOT_UNKNOWN;
	if (bsearch(&key, snapshot->paths, snapshot->path_count, sizeof(key), by_value))
		return SNAPSHOT_PRESENT;
	return SNAPSHOT_ABSENT;
}
