/* Files of /etc that must differ inside, where the host's services are out of reach. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "jail/file_tree.h"
#include "jail/steps.h"
#include "linux/passwd.h"
#include "util/arena.h"
#include "util/look.h"
#include "util/text.h"

enum {
	FILE_SIZE_MAX = 4 << 20
};

/* A user from LDAP or the like would have no name inside, where that service's socket is absent. */
static int name_the_user(struct jail *jail)
{
	const char *name = getenv("USER");
	struct bytes passwd;

	int found = look_read(AT_FDCWD, "/etc/passwd", FILE_SIZE_MAX, &passwd);
	if (found <= 0 || passwd_find_home(passwd, geteuid()))
		return found;
	if (text_empty(name) || strpbrk(name, ":\n"))
		name = "user";

	const char *home = strpbrk(jail->home_as_named, ":\n") ? "/" : jail->home_as_named;
	file_tree_add_text(jail, "/etc/passwd",
			   arena_printf("%s:x:%u:%u::%s:/bin/sh\n%s", name, geteuid(), getegid(), home, passwd.data));
	return 0;
}

/* sshd gives each terminal to the group tty if that exists, which fails in a user namespace and ends the login. */
static int forget_tty_group(struct jail *jail)
{
	struct bytes groups;

	if (look_read(AT_FDCWD, "/etc/group", FILE_SIZE_MAX, &groups) < 0)
		return -1;

	const char *line = strstr(groups.data, "\ntty:");
	if (line)
		file_tree_add_text(
			jail, "/etc/group",
			arena_printf("%.*s%s", (int)(line - groups.data), groups.data, strchrnul(line + 1, '\n')));
	return 0;
}

/*
 * The gateway answers DNS on 127.0.0.1, which resolvers also ask if there is no resolv.conf. An open jail gets a copy
 * of the host's file, which is often a link to a directory that the jail does not show.
 */
static int point_resolver(struct jail *jail)
{
	static const char path[] = "/etc/resolv.conf";
	const bool open = jail->policy->network.number == NETWORK_OPEN;
	struct bytes text;

	int found = look_read(AT_FDCWD, path, FILE_SIZE_MAX, &text);
	if (found > 0)
		file_tree_add_text(jail, path, open ? text.data : "nameserver 127.0.0.1\n");
	return found;
}

int jail_adjust_etc(struct jail *jail)
{
	if (name_the_user(jail) < 0 || point_resolver(jail) < 0)
		return -1;

	/* Only a named sandbox can be entered with ssh. */
	if (jail->policy->name.text && geteuid() != 0)
		return forget_tty_group(jail);
	return 0;
}
