#include "util/path_walk.h"

enum {
	LINKS_MAX = 40 /* as in the kernel */
};

/* One readlink tells a link, a missing name and any other file apart. */
static int look_up(struct open_directory known, struct path_step *step)
{
	const char *below = known.path ? path_below(step->path, known.path) : NULL;
	char target[PATH_MAX];

	if (known.path && path_below(known.path, step->path))
		return 0;

	ssize_t size = readlinkat(known.fd, below ? below : step->path, target, sizeof(target));

	if (size >= 0)
		step->target = arena_copy(target, (size_t)size);
	else if (errno == ENOENT || errno == ENOTDIR)
		step->missing = true;
	else if (errno != EINVAL)
		return fail_errno("look up %s", step->path);
	return 0;
}

int path_walk_via(struct open_directory known, const char *path, path_visitor *visit, void *context, const char **end)
{
	const char *reached = "/", *rest = path + strspn(path, "/");
	unsigned links = 0;

	while (*rest) {
		const char *name = arena_copy(rest, strcspn(rest, "/"));

		rest += strlen(name);
		rest += strspn(rest, "/");
		if (streq(name, "."))
			continue;

		struct path_step step = { .rest = rest };
		step.path = streq(name, "..") ? path_parent(reached) : path_join(reached, name);
		if (look_up(known, &step) < 0)
			return -1;

		int verdict = visit(&step, context);
		if (verdict != 0)
			return verdict;
		if (!step.target) {
			reached = step.path;
			continue;
		}

		if (++links > LINKS_MAX) {
			errno = ELOOP;
			return fail_errno("resolve %s", path);
		}
		if (step.target[0] == '/')
			reached = "/";
		rest = path_join(step.target, rest);
		rest += strspn(rest, "/");
	}
	*end = reached;
	return 0;
}

int path_walk(const char *path, path_visitor *visit, void *context, const char **end)
{
	return path_walk_via((struct open_directory){ .fd = AT_FDCWD }, path, visit, context, end);
}
