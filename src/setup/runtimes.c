#include "policy/load/profiles.h"
#include "setup/setup.h"
#include "util/executables.h"
#include "util/look.h"

bool runtime_name_is_ours(const char *name)
{
	return (streq(name, PACKAGE_NAME) || text_after(name, PACKAGE_NAME "-")) &&
	       !name[strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-")];
}

int runtimes_installed(struct runtimes *runtimes)
{
	const char *executable = executable_beside_self(RUNTIME_NAME);
	struct strings names = { 0 };

	*runtimes = (struct runtimes){ 0 };
	if (!executable || dir_list(AT_FDCWD, path_parent(executable), &names) < 0)
		return -1;
	if (strpbrk(executable, "\"\\") || !streq(text_printable(executable), executable))
		return fail("an engine's file cannot name %s; install it under a path without quotes, backslashes or "
			    "control characters",
			    executable);

	strings_sort_unique(&names);
	list_each (name, names) {
		const char *path = path_join(path_parent(executable), *name);

		if (runtime_name_is_ours(*name) && streq(path_real(path), executable))
			list_push(runtimes, (struct runtime){ *name, path });
	}
	return runtimes->count ? 0 : fail("%s must be called " PACKAGE_NAME " to be registered", executable);
}

const struct runtime *runtimes_find(struct runtimes runtimes, const char *name)
{
	const struct runtime *found = NULL;

	list_each (runtime, runtimes)
		if (streq(runtime->name, name))
			found = runtime;
	return found;
}

struct strings runtimes_missing_links(struct runtimes installed)
{
	struct strings files = { 0 }, profiles = strings_of("compat", "lockdown", PROFILE_OFF), commands = { 0 };
	const char *directory = path_parent(installed.items->path);
	const char *sudo = geteuid() != 0 && access(directory, W_OK) < 0 ? "sudo " : "";

	/* These commands are only advice, so a directory that cannot be listed gets a warning. */
	if (look_list(AT_FDCWD, PROFILES_SYSTEM_PATH "/profiles", &files) < 0)
		warning("%s", fail_message());
	list_each (file, files)
		if (text_ends_with(*file, ".json"))
			list_push(&profiles, arena_copy(*file, strlen(*file) - strlen(".json")));
	strings_sort_unique(&profiles);

	list_each (profile, profiles) {
		const char *name = arena_printf(PACKAGE_NAME "-%s", *profile);

		if (!streq(*profile, PROFILE_DEFAULT) && runtime_name_is_ours(name) && !runtimes_find(installed, name))
			list_push(&commands, arena_printf("%sln -s " PACKAGE_NAME " %s/%s", sudo, directory, name));
	}
	return commands;
}

int runtimes_check_default_stays(struct runtimes runtimes, const char *chosen)
{
	if (chosen && runtime_name_is_ours(chosen) && !runtimes_find(runtimes, chosen))
		return fail("%s is the default runtime; choose another there first", chosen);
	return 0;
}
