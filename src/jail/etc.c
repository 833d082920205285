/* Files of /etc that must differ inside, where the host's services are out of reach. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "jail/file_tree.h"
#include "jail/steps.h"
#include "linux/passwd.h"
#include "util/arena.h"
#include "util/text.h"

enum {
	FILE_SIZE_MAX = 4 << 20
};

/* A user from a directory service would have no name inside, since its socket is absent. */
static void name_the_user(struct jail *jail)
{
	const char *name = getenv("USER");
	struct bytes passwd;

	if (file_read(AT_FDCWD, "/etc/passwd", FILE_SIZE_MAX, &passwd) < 0 || passwd_find_home(passwd, geteuid()))
		return;
	if (text_empty(name) || strpbrk(name, ":\n"))
		name = "user";

	const char *home = strpbrk(jail->home_as_named, ":\n") ? "/" : jail->home_as_named;
	file_tree_add_text(jail, "/etc/passwd",
			   arena_printf("%s:x:%u:%u::%s:/bin/sh\n%s", name, geteuid(), getegid(), home, passwd.data));
}

/* sshd gives each terminal to the group tty if there is one, and gives up if it cannot, as in a user namespace. */
static void forget_tty_group(struct jail *jail)
{
	struct bytes groups;

	if (file_read(AT_FDCWD, "/etc/group", FILE_SIZE_MAX, &groups) < 0)
		return;

	const char *line = strstr(groups.data, "\ntty:");
	if (line)
		file_tree_add_text(
			jail, "/etc/group",
			arena_printf("%.*s%s", (int)(line - groups.data), groups.data, strchrnul(line + 1, '\n')));
}

/* Without the file, resolvers ask 127.0.0.1, where the gateway listens. As a link it leads out of view. */
static void point_resolver(struct jail *jail)
{
	static const char path[] = "/etc/resolv.conf";
	struct bytes text;

	if (file_read(AT_FDCWD, path, FILE_SIZE_MAX, &text) == 0)
		file_tree_add_text(jail, path,
				   jail->policy.network.number == NETWORK_OPEN ? text.data : "nameserver 127.0.0.1\n");
}

void jail_adjust_etc(struct jail *jail)
{
	name_the_user(jail);
	if (jail->policy.name.text && geteuid() != 0)
		forget_tty_group(jail);
	point_resolver(jail);
}
