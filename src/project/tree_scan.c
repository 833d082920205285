#include "project/tree_scan.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "util/cleanup.h"
#include "util/file.h"
#include "util/look.h"
#include "util/untrusted.h"

/* A cache that holds each path with its NUL. */
#define MASKED_FILE "masked"

enum {
	REMEMBERED_MAX = 64,
	MASKED_FILE_SIZE_MAX = REMEMBERED_MAX * PATH_MAX,
};

int tree_scan_list_old_masks(const struct oci_guards *guards, struct strings *marks)
{
	if (guards->old_masks && look_list(AT_FDCWD, guards->old_masks, marks) < 0)
		return -1;
	strings_sort_unique(marks);
	return 0;
}

int tree_scan_run(struct tree_scan *scanned, const struct oci_guards *guards, const struct oci_guarded_tree *tree)
{
	const struct open_directory top = { untrusted_open(AT_FDCWD, tree->path, O_PATH | O_DIRECTORY), tree->path };
	struct judge *judge = &scanned->judge;

	scanned->state = -1;
	if (judge_init(judge, top, &guards->globs) < 0 || top.fd < 0)
		return -1;

	scanned->state = open(tree->state, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if ((scanned->state < 0 && look_failed(tree->state) < 0) ||
	    tracked_load(&judge->tracked, top, scanned->state) < 0)
		return -1;
	if (judge->tracked.believes_index && tree_scan_list_old_masks(guards, &judge->tracked.marks) < 0)
		return -1;

	/* A short scan only names what is masked, and git's settings add nothing to that. */
	if (!scanned->scan.directories_max && scan_settings(judge, guards->git_configs) < 0)
		return -1;
	return scan_project(judge, &scanned->scan);
}

void tree_scan_close(struct tree_scan *scanned)
{
	close_fd(&scanned->judge.top.fd);
	close_fd(&scanned->state);
}

int tree_scan_look(struct judge *judge, const char *path, mode_t *type, struct verdict *verdict)
{
	struct stat status;
	const int found = look_status(judge->top.fd, path, &status, AT_SYMLINK_NOFOLLOW);

	if (found <= 0)
		return found;
	*type = status.st_mode & S_IFMT;
	*verdict = verdict_of(judge, path, *type);
	return 1;
}

int tree_scan_remember_masked(struct judge *judge, struct strings guarded, int state)
{
	struct buffer now = { 0 };
	struct bytes before = { 0 };
	size_t count = 0;

	list_each (path, guarded) {
		struct verdict verdict;
		mode_t type;

		if (count < REMEMBERED_MAX && tree_scan_look(judge, *path, &type, &verdict) > 0 &&
		    verdict.guard == GUARD_MASKED) {
			buffer_put(&now, *path, strlen(*path) + 1);
			count++;
		}
	}

	const int found = untrusted_read(state, MASKED_FILE, MASKED_FILE_SIZE_MAX, &before);
	if (found > 0 && before.size == now.bytes.size && (!count || !memcmp(before.data, now.bytes.data, before.size)))
		return 0;
	return file_replace(state, MASKED_FILE, now.bytes.data, now.bytes.size, 0644);
}

int tree_scan_recall_masked(int state, struct strings *paths)
{
	struct bytes text;
	const int found = state < 0 ? 0 : untrusted_read(state, MASKED_FILE, MASKED_FILE_SIZE_MAX, &text);

	if (found <= 0)
		return found;
	for (const char *path = text.data; path < text.data + text.size; path += strlen(path) + 1)
		list_push(paths, path);
	return 1;
}
