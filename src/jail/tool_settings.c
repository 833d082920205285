/* Gives the jail the tools' variables and settings that tools.txt lists, and never their tokens. */
#include <fnmatch.h>
#include <stdlib.h>
#include <unistd.h>

#include "jail/file_tree.h"
#include "jail/filter.h"
#include "jail/steps.h"
#include "jail/targets.h"
#include "jail/tools.h"
#include "util/arena.h"
#include "util/look.h"
#include "util/path.h"
#include "util/text.h"
#include "util/untrusted.h"

enum {
	FILE_SIZE_MAX = 1 << 20
};

/* A file's name inside the jail, and its name on the host. */
struct place {
	const char *inside, *host;
};
struct places LIST(struct place);

static struct filter filter_for(const struct jail *jail, struct strings keys)
{
	return (struct filter){ keys, .open_network = jail->policy->network.number == NETWORK_OPEN };
}

/* The most specific variable that is set decides where a path in the home has moved to. */
static const char *on_host(const struct jail *jail, const char *written)
{
	const char *host = path_join(jail->home, written + strlen("~/"));
	size_t longest = 0;

	list_each (line, tools_moved) {
		const char *moved = line->subjects.items[0], *rest = path_below(written, moved);

		for (size_t i = 1; rest && i < line->subjects.count; i++) {
			const char *value = getenv(line->subjects.items[i]);

			if (value && *value == '/' && strlen(moved) > longest) {
				host = path_clean(path_join(value, rest));
				longest = strlen(moved);
			}
		}
	}
	return host;
}

/* Lists the places that paths of tools.txt stand for. */
static struct places places_of(const struct jail *jail, struct strings paths)
{
	struct places places = { 0 };

	list_each (path, paths) {
		const char *in_home = text_after(*path, "~/"), *in_parents = text_after(*path, "^/");
		const char *plain = **path == '$' ? getenv(*path + 1) : *path;

		if (in_home)
			list_push(&places, (struct place){ path_join(jail->home, in_home), on_host(jail, *path) });
		else if (plain && *plain == '/')
			list_push(&places, (struct place){ path_clean(plain), path_clean(plain) });

		for (const char *above = path_parent(jail->project); in_parents && path_below(above, jail->home);
		     above = path_parent(above))
			list_push(&places,
				  (struct place){ path_join(above, in_parents), path_join(above, in_parents) });
	}
	return places;
}

static int show_certificates_in(struct jail *jail, struct strings values)
{
	list_each (value, values) {
		struct strings paths = strings_split(*value, ":\"'");

		list_each (path, paths) {
			const char *in_home = text_after(*path, "~/");

			/* What follows the scheme of a URL is no path. */
			if (!text_after(*path, "//") &&
			    target_show_certificates(jail, in_home ? path_join(jail->home, in_home) : *path) < 0)
				return -1;
		}
	}
	return 0;
}

/* The host's variables whose names match `glob`, as NAME=VALUE. */
static struct strings variables_matching(const char *glob)
{
	struct strings found = { 0 };
	size_t literal = strcspn(glob, "*");

	for (char **entry = environ; *entry; entry++)
		if (**entry == *glob && strncmp(*entry, glob, literal) == 0 && strchr(*entry, '=') &&
		    fnmatch(glob, arena_copy(*entry, strcspn(*entry, "=")), 0) == 0)
			list_push(&found, *entry);
	return found;
}

static int add_variables(struct jail *jail, const struct tool_line *line)
{
	struct filter filter = filter_for(jail, line->subjects);

	list_each (entry, line->subjects) {
		const char *glob = filter_glob(*entry, filter.open_network);
		struct strings variables = glob ? variables_matching(glob) : (struct strings){ 0 };

		list_each (variable, variables) {
			const char *name = arena_copy(*variable, strcspn(*variable, "="));
			const char *value = *variable + strlen(name) + 1;

			/* PATH holds no URL, and what it names is left to toolchains.c. */
			if (!streq(name, "PATH"))
				value = filter_value(&filter, name, value);
			list_push(&jail->config.process->env, arena_printf("%s=%s", name, value));
		}
	}
	return show_certificates_in(jail, filter.values);
}

/* A variable that the key `env` passes may name a key file, so only certificates come along. */
static int follow_asked_variable(struct jail *jail, const struct setting *variable)
{
	const char *equals = strchr(variable->text, '='), *value = equals ? equals + 1 : getenv(variable->text);

	return value && *value == '/' ? target_show_certificates(jail, value) : 0;
}

/* A file that is inside already, such as /etc/npmrc, is replaced only if it may hold a password. */
static bool may_hold_password(const char *text)
{
	return strcasestr(text, "_auth") || strcasestr(text, "password") || strcasestr(text, "token") ||
	       fnmatch("*://*[@?]*", text, 0) == 0;
}

/*
 * Nothing can be created in a directory of the host's, as when ~/.cargo is a link into /opt. Returns 1 if `directory`
 * leads into one that is shown, and then makes its links inside too, or 0 or -1.
 */
static int leads_into_shown(struct jail *jail, const char *directory)
{
	struct host_path found;

	int exists = file_tree_follow(jail, directory, &found);
	if (exists <= 0)
		return exists;
	if (!file_tree_shows(jail, found.real))
		return 0;
	file_tree_add_links(jail, &found);
	return 1;
}

static int add_settings_file(struct jail *jail, const struct place *place, struct filter filter, filter_format *format)
{
	struct host_path file;
	struct bytes text;

	int found = file_tree_follow(jail, place->host, &file);
	if (found > 0)
		found = look_read(AT_FDCWD, file.real, FILE_SIZE_MAX, &text);
	if (found <= 0)
		return found;

	const char *harmless = format(&filter, text.data);
	int shown = file_tree_shows(jail, place->inside) ? 1 : leads_into_shown(jail, path_parent(place->inside));
	if (shown < 0)
		return -1;
	if (!shown) {
		if (*harmless)
			file_tree_add_text(jail, place->inside, harmless);
	} else if (!path_below(file.real, jail->home) && !jail_can_write(jail, file.real) &&
		   (may_hold_password(text.data) || strstr(harmless, FILTER_PLACEHOLDER))) {
		file_tree_replace(jail, file_tree_shows(jail, file.real) ? file.real : place->inside, harmless);
	}
	return show_certificates_in(jail, filter.values);
}

static int add_settings(struct jail *jail, struct tool_lines lines, filter_format *format)
{
	list_each (line, lines) {
		struct places places = places_of(jail, line->subjects);

		list_each (place, places)
			if (add_settings_file(jail, place, filter_for(jail, line->details), format) < 0)
				return -1;
	}
	return 0;
}

static int add_shown(struct jail *jail, const struct tool_line *line)
{
	struct places places = places_of(jail, line->subjects);

	list_each (place, places) {
		int shown = target_show_namesake(jail, place->host);

		if (shown < 0)
			return -1;
		if (shown && !streq(place->inside, place->host))
			file_tree_add_link(jail, place->inside, place->host);
	}
	return 0;
}

/* The other links would name the user's other projects. */
static int add_trust(struct jail *jail, const struct place *directory)
{
	struct strings names;
	struct host_path real;
	struct bytes target;

	int found = file_tree_follow(jail, directory->host, &real);
	if (found > 0)
		found = look_list(AT_FDCWD, real.real, &names);
	if (found <= 0)
		return found;

	int shown = leads_into_shown(jail, directory->inside);
	if (shown != 0)
		return shown;

	list_each (name, names)
		if (untrusted_read_link(AT_FDCWD, path_join(real.real, *name), &target) == 0 && *target.data == '/' &&
		    (path_below(target.data, jail->project) || path_below(jail->project, target.data)))
			file_tree_add_link(jail, path_join(directory->inside, *name), target.data);
	return 0;
}

int jail_add_tool_settings(struct jail *jail)
{
	if (add_settings(jail, tools_ini, filter_ini) < 0 || add_settings(jail, tools_toml, filter_toml) < 0 ||
	    add_settings(jail, tools_xml, filter_xml) < 0)
		return -1;
	list_each (line, tools_shown)
		if (add_shown(jail, line) < 0)
			return -1;
	list_each (line, tools_trusted) {
		struct places directories = places_of(jail, line->subjects);

		list_each (directory, directories)
			if (add_trust(jail, directory) < 0)
				return -1;
	}
	list_each (line, tools_variables)
		if (add_variables(jail, line) < 0)
			return -1;
	list_each (variable, jail->policy->env)
		if (follow_asked_variable(jail, variable) < 0)
			return -1;
	return 0;
}
