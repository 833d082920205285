#include "jail/trail.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "jail/view.h"
#include "util/arena.h"
#include "util/path.h"
#include "util/text.h"

enum {
	LINKS_MAX = 40
};

/* Walks `path` from trail->end. Calls itself for each link, so LINKS_MAX bounds it. */
static bool walk(const struct jail *jail, const char *path, struct trail *trail)
{
	struct strings names = strings_split(path, "/");

	if (path[0] == '/')
		trail->end = "/";
	list_each (name, names) {
		const char *next = path_clean(path_join(trail->end, *name));
		char *target = (char[PATH_MAX]){ 0 };

		if (readlink(next, target, PATH_MAX - 1) < 0) {
			trail->end = next;
			if (errno != EINVAL)
				return false;
			continue;
		}
		if (trail->links.count == LINKS_MAX || view_is_sandbox_made(jail, next))
			return false;
		list_push(&trail->links, (struct json_pair){ next, arena_strdup(target) });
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
		view_add_link(jail, link->key, link->value);
}
