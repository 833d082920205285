#include "project/tracked.h"

#include <fcntl.h>
#include <inttypes.h>

#include "project/real.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/file.h"
#include "util/hash.h"
#include "util/path.h"
#include "util/untrusted.h"

/* The file holds the header, and then each path with its NUL. */
#define NAMES_FILE "tracked"
#define HEADER "agent-runc tracked 1\n"

enum {
	NAMES_SIZE_MAX = 16 << 20
};

enum git_tracking tracked_compare(struct open_directory top, const char *path)
{
	const char *host_path = real_host_path(top, path), *working_tree, *git_dir;

	if (real_find_repository(top, path_parent(host_path), &working_tree, &git_dir) < 0 || !git_dir)
		return GIT_UNTRACKED;

	cleanup_fd int repository = real_open(top, git_dir, O_PATH | O_DIRECTORY);
	if (repository < 0)
		return GIT_UNTRACKED;

	cleanup_fd int file = untrusted_open_file(top.fd, path);
	return git_index_tracking(repository, path_below(host_path, working_tree), file);
}

static void add_name(struct tracked *tracked, const char *path, bool still_tracked)
{
	*(bool *)path_map_add(&tracked->names, path, sizeof(bool)) = still_tracked;
}

int tracked_load(struct tracked *tracked, struct open_directory top, int state)
{
	struct bytes text;
	int found = state < 0 ? 0 : untrusted_read(state, NAMES_FILE, NAMES_SIZE_MAX, &text);

	tracked->believes_index = tracked->changed = found == 0;
	if (found <= 0 || strncmp(text.data, HEADER, strlen(HEADER)) != 0)
		return found < 0 ? -1 : 0;

	for (const char *path = text.data + strlen(HEADER); path < text.data + text.size; path += strlen(path) + 1) {
		const bool still_tracked = tracked_compare(top, path) != GIT_UNTRACKED;

		/* A name that is only missing from the current branch is kept. */
		if (still_tracked || faccessat(top.fd, path, F_OK, AT_SYMLINK_NOFOLLOW) < 0)
			add_name(tracked, path, still_tracked);
		else
			tracked->changed = true;
	}
	return 0;
}

bool tracked_is_stored(const char *state)
{
	return access(path_join(state, NAMES_FILE), F_OK) == 0;
}

static void put_name(const char *path, __attribute__((unused)) void *value, void *text)
{
	buffer_put(text, path, strlen(path) + 1);
}

int tracked_save(struct tracked *tracked, int state)
{
	struct buffer text = { 0 };

	tracked->believes_index = false;
	if (state < 0 || !tracked->changed)
		return 0;
	buffer_put(&text, HEADER, strlen(HEADER));
	path_map_each(&tracked->names, put_name, &text);
	return file_replace(state, NAMES_FILE, text.bytes.data, text.bytes.size, 0644);
}

bool tracked_is_public(struct tracked *tracked, struct open_directory top, const char *path)
{
	const bool *still_tracked = path_map_find(&tracked->names, path);

	if (still_tracked || !tracked->believes_index)
		return still_tracked && *still_tracked;

	const char *mark = arena_printf("%016" PRIx64, hash_text(HASH_START, real_host_path(top, path)));
	if (strings_sorted_contain(tracked->marks, mark) || tracked_compare(top, path) == GIT_UNTRACKED)
		return false;
	add_name(tracked, path, true);
	return true;
}
