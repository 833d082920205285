#include "policy/rules/listed.h"

#include "util/arena.h"
#include "util/path.h"

static bool list_covers(struct settings list, const char *real_path)
{
	list_each (listed, list) {
		struct host_path path;

		if (host_path_inspect(listed->text, &path) == 0 && path_below(real_path, path.real))
			return true;
	}
	return false;
}

/* Whether `ro` or `rw` lists the path, or a directory that it lies in, with enough access. */
static bool listed_covers(const struct policy *policy, const char *real_path, bool writable)
{
	return list_covers(policy->rw, real_path) || (!writable && list_covers(policy->ro, real_path));
}

int listed_or_harmless(struct plan *plan, const struct host_path *path, bool writable)
{
	const char *exposed = exposure_of(plan->sensitive, path, writable);

	if (!exposed || listed_covers(plan->policy, path->real, writable))
		return 0;
	return fail("refusing to bind %s, which would expose %s; remove that volume, " REMEDY, path->written, exposed,
		    arena_printf("%s=%s", writable ? "rw" : "ro", path->real));
}
