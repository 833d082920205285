#include "project/view/warm.h"

#include <stdlib.h>

#include "git/index.h"
#include "project/real.h"
#include "util/clock.h"
#include "util/path.h"
#include "util/text.h"

/* Git waits at most this long. The listings go on afterwards. */
#define WAIT_NANOSECONDS INT64_C(1000000000)

enum {
	FILES_MIN = 500,    /* fewer are looked up in a few milliseconds anyway */
	FILES_MAX = 200000, /* each takes about a kilobyte of the kernel's memory */
	INDEX_SIZE_MAX = 64 << 20,
};

static struct {
	int64_t begun;
	char *paths; /* each with its NUL */
	size_t size, next;
} directories;

static struct bytes directories_in(struct bytes text)
{
	struct path_map seen = { 0 };
	struct buffer found = { 0 };
	struct git_index index;
	size_t files = 0;

	git_index_begin(&index, text, GIT_SHA1_SIZE);
	for (; files < FILES_MAX && git_index_next(&index); files++) {
		const char *directory = real_parent(index.path);
		bool *known = path_map_add(&seen, directory, sizeof(*known));

		if (!*known)
			buffer_put(&found, directory, strlen(directory) + 1);
		*known = true;
	}
	path_map_clear(&seen);
	return files < FILES_MIN ? (struct bytes){ 0 } : found.bytes;
}

void warm_begin(void)
{
	const struct open_directory top = view.judge.top;
	const char *git_dir;
	struct bytes text;

	if (directories.begun)
		return;
	directories.begun = clock_now();
	if (view.root != view.top || !view.top->watched || real_git_dir_of(top, top.path, &git_dir) < 0 || !git_dir ||
	    real_read(top, path_join(git_dir, "index"), INDEX_SIZE_MAX, &text) <= 0)
		return;

	const struct bytes paths = directories_in(text);
	if (paths.size)
		directories.paths = memcpy(lasting_alloc(paths.size), paths.data, paths.size);
	directories.size = paths.size;
}

bool warm_has_begun(void)
{
	return directories.begun;
}

const char *warm_next(void)
{
	if (directories.next == directories.size)
		return NULL;

	const char *path = directories.paths + directories.next;
	directories.next += strlen(path) + 1;
	return path;
}

int warm_before_opening(const struct place *place)
{
	if (!streq(place->path, ".git/index"))
		return 0;
	warm_begin();

	const int64_t waited = clock_now() - directories.begun;
	errno = EINPROGRESS;
	return directories.next < directories.size && waited >= 0 && waited < WAIT_NANOSECONDS ? -1 : 0;
}
