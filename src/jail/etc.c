/* Files of /etc that must differ inside, where the host's services are out of reach and root's files are nobody's. */
#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "jail/file_tree.h"
#include "jail/steps.h"
#include "jail/tools.h"
#include "policy/rules/mounts.h"
#include "util/arena.h"
#include "util/look.h"
#include "util/path.h"
#include "util/program.h"
#include "util/text.h"

#define OWN_ADDRESS "127.0.1.1"

enum {
	FILE_SIZE_MAX = 4 << 20,
	NOBODY = 65534, /* a user namespace shows every id that it does not map as this one */
	LOOKUP_SECONDS = 2,
};

/* Whether a line of /etc/passwd or /etc/group has that id, which both keep in the third field. */
static bool has_id(const char *text, uint32_t id)
{
	const char *wanted = arena_printf(":%u:", id);

	for (const char *line = text; *line; line = strchrnul(line + 1, '\n')) {
		const char *password = strchr(line, ':'), *field = password ? strchr(password + 1, ':') : NULL;

		if (field && text_after(field, wanted))
			return true;
	}
	return false;
}

static const char *field_or(const char *text, const char *fallback)
{
	return text_empty(text) || strpbrk(text, ":\n") ? fallback : text;
}

/* Asks LDAP or the like through getent, since a static program has no NSS. Returns the entry, or "". */
static const char *look_up(const char *database, uint32_t id)
{
	const struct program getent = { "getent", strings_of("getent", database, arena_printf("%u", id)),
					.timeout = LOOKUP_SECONDS };
	struct bytes entry;

	return program_run(&getent, &entry) == 0 ? arena_copy(entry.data, strcspn(entry.data, "\n")) : "";
}

static const char *field_of(const char *entry, int index)
{
	for (; index > 0 && strchr(entry, ':'); index--)
		entry = strchr(entry, ':') + 1;
	return index ? "" : arena_copy(entry, strcspn(entry, ":"));
}

/* Only names are taken from the service, whose entry may also have a password's hash. */
static int name_users(struct jail *jail)
{
	struct bytes passwd;
	const char *added = "";

	int found = look_read(AT_FDCWD, "/etc/passwd", FILE_SIZE_MAX, &passwd);
	if (found <= 0)
		return found;
	if (!has_id(passwd.data, geteuid())) {
		const char *entry = look_up("passwd", geteuid());

		added = arena_printf("%s:x:%u:%u:%s:%s:%s\n",
				     field_or(field_of(entry, 0), field_or(getenv("USER"), "user")), geteuid(),
				     getegid(), field_of(entry, 4), field_or(jail->home_as_named, "/"),
				     field_or(field_of(entry, 6), "/bin/sh"));
	}
	if (!has_id(passwd.data, NOBODY))
		added = arena_printf("%snobody:x:%u:%u::/:/bin/false\n", added, NOBODY, NOBODY);
	if (*added)
		file_tree_add_text(jail, "/etc/passwd", arena_printf("%s%s", added, passwd.data));
	return 0;
}

static int name_groups(struct jail *jail)
{
	struct bytes groups;

	int found = look_read(AT_FDCWD, "/etc/group", FILE_SIZE_MAX, &groups);
	if (found <= 0)
		return found;

	/*
	 * A named sandbox can be entered with ssh. sshd gives each terminal to the group tty if that exists, which
	 * fails in a user namespace and ends the login.
	 */
	const char *text = groups.data, *tty = strstr(text, "\ntty:");
	if (tty && jail->policy->name.text && geteuid() != 0)
		text = arena_printf("%.*s%s", (int)(tty - text), text, strchrnul(tty + 1, '\n'));

	if (!has_id(text, NOBODY))
		text = arena_printf("nogroup:x:%u:\n%s", NOBODY, text);
	if (!has_id(text, getegid()))
		text = arena_printf(
			"%s:x:%u:\n%s",
			field_or(field_of(look_up("group", getegid()), 0), field_or(getenv("USER"), "user")), getegid(),
			text);
	if (text != groups.data)
		file_tree_add_text(jail, "/etc/group", text);
	return 0;
}

/* Whether `name` is the machine's name, with or without its domain. */
static bool is_own_name(const char *name, const char *own)
{
	size_t length = strcspn(own, ".");

	if (strcasecmp(name, own) == 0)
		return true;
	return strncasecmp(name, own, length) == 0 && (!name[length] || (name[length] == '.' && !own[length]));
}

/*
 * A closed jail has only the loopback, so the machine's own name must lead there. Its other lines lose that name, and
 * keep their other names. A name that the policy allows is meant for the real machine, and stays as it is.
 */
static int name_the_machine(struct jail *jail)
{
	struct strings kept = { 0 }, own_names = { 0 };
	struct utsname machine;
	struct stat status;
	struct bytes hosts;

	if (jail->policy->network.number == NETWORK_OPEN || uname(&machine) < 0 || strpbrk(machine.nodename, " \t\n#"))
		return 0;
	list_each (allowed, jail->policy->allow)
		if (is_own_name(arena_copy(allowed->text, strcspn(allowed->text, ":")), machine.nodename))
			return 0;

	int found = look_status(AT_FDCWD, "/etc/hosts", &status, 0);
	if (found <= 0 || status.st_size > FILE_SIZE_MAX)
		return found;
	if (look_read(AT_FDCWD, "/etc/hosts", FILE_SIZE_MAX, &hosts) < 0)
		return -1;

	struct strings lines = strings_split(hosts.data, "\n");
	list_each (line, lines) {
		struct strings words = strings_split(arena_copy(*line, strcspn(*line, "#")), " \t\r"), others = { 0 };

		list_each (word, words) {
			if (word == words.items || !is_own_name(*word, machine.nodename))
				list_push(&others, *word);
			else if (!own_names.count && text_after(words.items[0], "127."))
				return 0;
			else
				list_push(&own_names, *word);
		}
		if (others.count > 1)
			list_push(&kept, strings_join(others, " "));
	}
	if (!strings_contain(own_names, machine.nodename))
		list_push(&own_names, machine.nodename);
	list_push(&kept, arena_printf(OWN_ADDRESS " %s\n", strings_join(own_names, " ")));
	file_tree_add_text(jail, "/etc/hosts", strings_join(kept, "\n"));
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

static int copy_includes(struct jail *jail, const char *text, const char *directory);

/* Only a file that is root's and public is copied, so a copy shows no more than the file did. */
static int copy_included(struct jail *jail, const char *path, const char *directory)
{
	struct host_path file;
	struct bytes text;

	int found = file_tree_follow(jail, path, &file);
	if (found <= 0 || file.status.st_uid != 0 || !(file.status.st_mode & S_IROTH))
		return found;
	if (!file_tree_shows(jail, file.written) || jail_can_write(jail, file.real) ||
	    mounts_at(jail->config.mounts, file.written))
		return 0;

	found = look_read(AT_FDCWD, file.real, FILE_SIZE_MAX, &text);
	if (found <= 0)
		return found;
	file_tree_add(jail, file.written, "text", text.data, (struct strings){ 0 });
	return copy_includes(jail, text.data, directory);
}

static int copy_matches(struct jail *jail, const char *pattern, const char *directory)
{
	struct strings paths = { 0 };
	glob_t matches;

	if (glob(*pattern == '/' ? pattern : path_join(directory, pattern), 0, NULL, &matches) != 0)
		return 0;
	for (size_t i = 0; i < matches.gl_pathc; i++)
		list_push(&paths, arena_strdup(matches.gl_pathv[i]));
	globfree(&matches);

	list_each (path, paths)
		if (copy_included(jail, *path, directory) < 0)
			return -1;
	return 0;
}

/* Replaces each file that an "Include" line names with a copy, which belongs to the user. */
static int copy_includes(struct jail *jail, const char *text, const char *directory)
{
	struct strings lines = strings_split(text, "\n");

	list_each (line, lines) {
		if (strncasecmp(*line + strspn(*line, " \t"), "include", strlen("include")) != 0)
			continue;

		struct strings words = strings_split(*line, " \t\r=\"");
		for (size_t i = 1; i < words.count && *words.items[i] != '#'; i++)
			if (copy_matches(jail, words.items[i], directory) < 0)
				return -1;
	}
	return 0;
}

static int own_includes(struct jail *jail)
{
	struct bytes text;

	list_each (line, tools_includes)
		list_each (path, line->subjects)
			if (look_read(AT_FDCWD, *path, FILE_SIZE_MAX, &text) < 0 ||
			    copy_includes(jail, text.data, path_parent(*path)) < 0)
				return -1;
	return 0;
}

int jail_adjust_etc(struct jail *jail)
{
	if (name_users(jail) < 0 || name_groups(jail) < 0 || name_the_machine(jail) < 0 || point_resolver(jail) < 0)
		return -1;

	/* Root's jail has no user namespace, so its files keep their owners. */
	return geteuid() == 0 ? 0 : own_includes(jail);
}
