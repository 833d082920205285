/* What a directory that is rightly in view may still hold. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "guard/plain.h"
#include "jail/file_tree.h"
#include "jail/steps.h"
#include "policy/host/kept.h"
#include "util/cleanup.h"
#include "util/path.h"
#include "util/text.h"

enum {
	TABLE_SIZE_MAX = 64 << 20
};

/* Binding a socket, or its directory, is asking for it. */
static bool was_asked_for(const struct jail *jail, const char *path)
{
	return file_tree_is_asked_for(jail, path) || file_tree_is_asked_for(jail, path_parent(path));
}

static void hide_socket(struct jail *jail, const char *name)
{
	struct host_path socket;

	/* A server may have reached a listed path through a link. With none listed, no stranger's mount is woken. */
	if ((!jail->listed.count && !file_tree_shows(jail, name)) || host_path_inspect(name, &socket) < 0)
		return;
	if (S_ISSOCK(socket.status.st_mode) && file_tree_shows_under_any_name(jail, socket.real) &&
	    !was_asked_for(jail, socket.real))
		file_tree_hide(jail, socket.real);
}

/* A read-only mount does not stop connect, so a server's socket in /opt, or in the project, is a way out. */
static int hide_sockets(struct jail *jail)
{
	struct strings names = { 0 };
	struct bytes table;

	if (file_read(AT_FDCWD, "/proc/net/unix", TABLE_SIZE_MAX, &table) < 0)
		return fail_within("look for the host's sockets");

	struct strings lines = strings_split(table.data, "\n");
	list_each (line, lines) {
		const char *name = strstr(*line, " /");

		if (name)
			list_push(&names, name + 1);
	}

	/* Each connection has a line of its own. */
	strings_sort_unique(&names);
	list_each (name, names)
		hide_socket(jail, path_clean(*name));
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

/* The kernel's table lacks those that were bound by a relative name, or in a container. */
void jail_hide_served(struct jail *jail, struct strings sockets)
{
	list_each (path, sockets)
		if (!was_asked_for(jail, *path) && is_served(*path))
			file_tree_hide(jail, *path);
}

/* `--rw /tmp` can show the state root, which holds other sandboxes' sockets and their compiled filters. */
static void hide_our_data(struct jail *jail)
{
	const char *places[] = { jail->request.state_root, kept_path(KEPT_USER, "") };
	struct host_path found;

	array_each (place, places)
		if (*place && host_path_inspect(*place, &found) == 0 &&
		    file_tree_shows_under_any_name(jail, found.real))
			file_tree_hide(jail, found.real);
}

int jail_hide_ways_out(struct jail *jail)
{
	hide_our_data(jail);
	return hide_sockets(jail);
}
