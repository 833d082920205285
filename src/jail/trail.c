#include "jail/trail.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "jail/file_tree.h"
#include "util/arena.h"
#include "util/path.h"
#include "util/text.h"

enum {
	LINKS_MAX = 40
};

/* NULL if it is no link, and then errno is EINVAL unless there is no such file. */
static const char *link_target(const char *path)
{
	char target[PATH_MAX];
	ssize_t size = readlink(path, target, sizeof(target));

	return size < 0 ? NULL : arena_copy(target, (size_t)size);
}

/* Walks `path` from trail->end. Calls itself for each link, so LINKS_MAX bounds it. */
static bool walk(const struct jail *jail, const char *path, struct trail *trail)
{
	struct strings names = strings_split(path, "/");

	if (path[0] == '/')
		trail->end = "/";
	list_each (name, names) {
		if (streq(*name, "."))
			continue;

		const char *next = streq(*name, "..") ? path_parent(trail->end) : path_join(trail->end, *name);
		const char *target = link_target(next);
		if (!target && errno != EINVAL)
			return false;
		if (!target) {
			trail->end = next;
			continue;
		}
		if (trail->links.count == LINKS_MAX || jail_can_write(jail, next))
			return false;
		list_push(&trail->links, (struct json_pair){ next, target });
		if (!walk(jail, target, trail))
			return false;
	}
	return true;
}

bool trail_follow(const struct jail *jail, const char *path, struct trail *trail)
{
	*trail = (struct trail){ 0 };
	return path[0] == '/' && walk(jail, path, trail) && lstat(trail->end, &trail->status) == 0;
}

void trail_lay(struct jail *jail, const struct trail *trail)
{
	list_each (link, trail->links)
		file_tree_add_link(jail, link->key, link->value);
}
