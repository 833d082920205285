/* Hides what would let the command out of the jail, where a shown directory holds it: sockets, and our own data. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "jail/file_tree.h"
#include "jail/steps.h"
#include "policy/host/kept.h"
#include "util/cleanup.h"
#include "util/path.h"
#include "util/text.h"
#include "util/untrusted.h"

enum {
	TABLE_SIZE_MAX = 64 << 20
};

/* A socket stays reachable if `ro` or `rw` lists it or its directory. */
static bool was_asked_for(const struct jail *jail, const char *path)
{
	return file_tree_is_asked_for(jail, path) || file_tree_is_asked_for(jail, path_parent(path));
}

static int hide_socket(struct jail *jail, const char *name)
{
	struct host_path socket;

	/* A name outside the file tree matters only if a link leads it to a listed path. Looking could wake an
	 * automounter. */
	if (!jail->listed.count && !file_tree_shows(jail, name))
		return 0;
	if (host_path_look(name, &socket) < 0)
		return -1;
	if (S_ISSOCK(socket.status.st_mode) && file_tree_shows_under_any_name(jail, socket.real) &&
	    !was_asked_for(jail, socket.real))
		file_tree_hide(jail, socket.real);
	return 0;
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
		if (hide_socket(jail, path_clean(*name)) < 0)
			return -1;
	return 0;
}

/*
 * Whether a server listens on the socket. The probe is a datagram socket, which a stream server never notices. A stale
 * socket is not hidden, since the sandbox must be able to remove it.
 */
static bool is_served(const char *path)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	cleanup_fd int file = untrusted_open(AT_FDCWD, path, O_PATH);
	cleanup_fd int probe = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	(void)snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d", file);
	return connect(probe, (struct sockaddr *)&address, sizeof(address)) == 0 || errno != ECONNREFUSED;
}

/* /proc/net/unix lacks the sockets that were bound by a relative name, or in another network namespace. */
void jail_hide_served(struct jail *jail, struct strings sockets)
{
	list_each (path, sockets)
		if (!was_asked_for(jail, *path) && is_served(*path))
			file_tree_hide(jail, *path);
}

/* `--rw /tmp` can show the state root, which holds other sandboxes' sockets and their compiled filters. */
static int hide_our_data(struct jail *jail)
{
	const char *places[] = { jail->request.state_root, kept_path(KEPT_USER, "") };
	struct host_path found;

	array_each (place, places) {
		if (!*place)
			continue;
		if (host_path_look(*place, &found) < 0)
			return -1;
		if (file_tree_shows_under_any_name(jail, found.real))
			file_tree_hide(jail, found.real);
	}
	return 0;
}

int jail_hide_ways_out(struct jail *jail)
{
	if (hide_our_data(jail) < 0)
		return -1;
	return hide_sockets(jail);
}
