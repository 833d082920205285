#include "jail/lookup.h"

#include <stdlib.h>
#include <unistd.h>

#include "jail/file_tree.h"
#include "jail/trail.h"
#include "util/path.h"
#include "util/program.h"
#include "util/text.h"

/* With --project, the command does not start where the caller stands. */
static const char *absolute(const struct jail *jail, const char *path)
{
	return path[0] == '/' ? path : path_join(jail_working_directory(jail), path);
}

struct strings lookup_directories(const struct jail *jail)
{
	const char *path = strings_value(settings_texts(jail->policy.env), "PATH") ?: getenv("PATH");
	struct strings directories = strings_split(path ?: "", ":");

	list_each (directory, directories)
		*directory = absolute(jail, *directory);
	return directories;
}

const char *lookup_command(const struct jail *jail, const char *name)
{
	if (strchr(name, '/'))
		return absolute(jail, name);
	return program_find_in(lookup_directories(jail), name);
}

bool lookup_is_installed(const struct jail *jail, const char *name)
{
	const char *command = lookup_command(jail, name);
	struct trail trail;

	return command && trail_follow(jail, command, &trail) && !jail_can_write(jail, trail.end);
}
