#include "util/path.h"

#include <limits.h>
#include <stdlib.h>

#include "util/arena.h"
#include "util/text.h"

char *path_join(const char *directory, const char *name)
{
	name += strspn(name, "/");
	char *path = arena_alloc(strlen(directory) + strlen(name) + 2);
	char *end = stpcpy(path, directory);

	if (*name && end > path && end[-1] != '/')
		*end++ = '/';
	memcpy(end, name, strlen(name) + 1);
	return path;
}

char *path_clean(const char *path)
{
	struct strings names = strings_split(path, "/");
	struct strings kept = { 0 };

	list_each (name, names) {
		if (streq(*name, "..") && kept.count)
			kept.count--;
		else if (!streq(*name, "..") && !streq(*name, "."))
			list_push(&kept, *name);
	}
	return path_join("/", strings_join(kept, "/"));
}

const char *path_below(const char *path, const char *directory)
{
	const char *rest = text_after(path, directory);

	if (!rest || !*rest || streq(directory, "/"))
		return rest;
	return *rest == '/' ? rest + 1 : NULL;
}

const char *path_innermost(struct strings directories, const char *path)
{
	const char *found = NULL;

	list_each (directory, directories)
		if (path_below(path, *directory) && (!found || path_below(*directory, found)))
			found = *directory;
	return found;
}

char *path_parent(const char *path)
{
	const char *slash = strrchr(path, '/');

	if (!slash)
		return arena_strdup(".");
	return arena_copy(path, slash == path ? 1 : (size_t)(slash - path));
}

const char *path_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

char *path_real(const char *path)
{
	char resolved[PATH_MAX];

	if (realpath(path, resolved))
		return arena_strdup(resolved);
	return fail_errno_null("resolve %s", path);
}
