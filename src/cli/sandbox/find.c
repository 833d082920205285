/* Finds the stored sandbox that the user has named, whether a jail or an engine made it. */
#include <fcntl.h>
#include <string.h>

#include "cli/sandbox/verbs.h"
#include "policy/host/kept.h"
#include "util/look.h"
#include "util/parse/spelling.h"
#include "util/path.h"
#include "util/text.h"

int sandbox_directories(struct strings *directories)
{
	struct strings stores = kept_paths_everywhere(SANDBOXES), names;

	*directories = (struct strings){ 0 };
	list_each (store, stores) {
		if (look_list(AT_FDCWD, *store, &names) < 0)
			return -1;
		list_each (name, names)
			list_push(directories, path_join(*store, *name));
	}
	strings_sort_unique(directories);
	return 0;
}

const char *sandbox_locate(const char *name)
{
	struct strings directories, names = { 0 }, found = { 0 };
	const char *path = NULL;

	if (sandbox_directories(&directories) < 0 || (strchr(name, '/') && look_real(name, &path) < 0))
		return NULL;
	list_each (directory, directories) {
		list_push(&names, path_name(*directory));
		if (streq(path_name(*directory), name) || (path && streq(*directory, path)))
			list_push(&found, *directory);
	}
	if (found.count > 1)
		return fail_null("several sandboxes are called %s; name one of %s", name, strings_join(found, ", "));
	if (found.count)
		return found.items[0];
	if (!names.count)
		return fail_null("there is no sandbox \"%s\", nor any other", name);

	const char *nearest = spelling_nearest(name, names);
	if (nearest)
		return fail_null("there is no sandbox \"%s\"; the nearest is \"%s\"", name, nearest);
	return fail_null("there is no sandbox \"%s\"; see \"agent-runc sandbox list\"", name);
}

int sandbox_look_up(struct sandbox *sandbox, const char *name)
{
	const char *path = sandbox_locate(name);

	if (!path || sandbox_open(sandbox, path) < 0)
		return -1;
	sandbox_close(sandbox);
	return 0;
}
