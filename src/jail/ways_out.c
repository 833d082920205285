/* What a directory that is rightly in view may still hold. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "guard/plain.h"
#include "jail/steps.h"
#include "jail/view.h"
#include "policy/kept.h"
#include "util/cleanup.h"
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

		if (path && view_shows(jail, path) && !strings_contain(hidden, path) && !was_asked_for(jail, path) &&
		    lstat(path, &status) == 0 && S_ISSOCK(status.st_mode))
			list_push(&hidden, path);
	}
	list_each (path, hidden)
		view_hide(jail, *path);
	return 0;
}

/* Asked with a datagram socket, which no server notices. One that is left over must stay removable. */
static bool is_served(const char *path)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	cleanup_fd int file = plain_open(path, O_PATH);
	cleanup_fd int probe = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	(void)snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d", file);
	return connect(probe, (struct sockaddr *)&address, sizeof(address)) == 0 || errno != ECONNREFUSED;
}

/* The kernel's table lacks those that were bound by a relative name, through a link, or in a container. */
void jail_hide_served(struct jail *jail, struct strings sockets)
{
	list_each (path, sockets)
		if (!was_asked_for(jail, *path) && is_served(*path))
			view_hide(jail, *path);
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
