/* What a directory that is rightly in view may still hold. */
#include <fcntl.h>
#include <sys/stat.h>

#include "jail/steps.h"
#include "jail/view.h"
#include "policy/kept.h"
#include "util/path.h"
#include "util/text.h"

enum {
	TABLE_SIZE_MAX = 64 << 20
};

/* Binding a socket, or its directory, is asking for it. */
static bool was_asked_for(const struct jail *jail, const char *path)
{
	const char *names[] = { path, path_parent(path) };

	array_each (name, names)
		if (settings_find(jail->policy.ro, *name) || settings_find(jail->policy.rw, *name))
			return true;
	return false;
}

/* A read-only mount does not stop connect, so a server's socket in /opt, or in the project, is a way out. */
static int hide_sockets(struct jail *jail)
{
	struct strings hidden = { 0 };
	struct bytes table;
	struct stat status;

	if (file_read(AT_FDCWD, "/proc/net/unix", TABLE_SIZE_MAX, &table) < 0)
		return fail_within("look for the host's sockets");

	struct strings lines = strings_split(table.data, "\n");
	list_each (line, lines) {
		const char *name = strstr(*line, " /"), *path = name ? path_clean(name + 1) : NULL;

		if (path && view_shows(jail, path) && !strings_contain(hidden, path) &&
		    !was_asked_for(jail, path) && lstat(path, &status) == 0 && S_ISSOCK(status.st_mode))
			list_push(&hidden, path);
	}
	list_each (path, hidden)
		view_hide(jail, *path);
	return 0;
}

/* `--rw /tmp` can show the state root, which holds other sandboxes' sockets and their compiled filters. */
static void hide_our_data(struct jail *jail)
{
	const char *places[] = { jail->request.state_root, kept_path(KEPT_USER, "") };

	array_each (place, places)
		if (*place && view_shows(jail, *place))
			view_hide(jail, *place);
}

int jail_hide_ways_out(struct jail *jail)
{
	hide_our_data(jail);
	return hide_sockets(jail);
}
