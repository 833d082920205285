/* A drop-in of our own, with a handler for each profile. */
#include <fcntl.h>

#include "setup/edits.h"
#include "setup/toml.h"
#include "util/arena.h"
#include "util/path.h"
#include "util/text.h"

#define HANDLERS "crio.runtime.runtimes."

/* What crio.conf and the other drop-ins set, in the order that CRI-O reads them. */
static int read_others(const char *ours, struct json_map *settings)
{
	const char *directory = path_parent(ours);
	struct strings names = { 0 }, paths = strings_of(path_join(path_parent(directory), "crio.conf"));
	struct engine_file file;
	struct json_map outline;

	(void)dir_list(AT_FDCWD, directory, &names);
	strings_sort_unique(&names);
	list_each (name, names)
		list_push(&paths, path_join(directory, *name));
	list_each (path, paths) {
		if (engine_file_read(&file, *path) < 0)
			continue;
		if (toml_outline_others(&file, &outline) < 0)
			return -1;
		list_each (pair, outline)
			list_push(settings, *pair);
	}
	return 0;
}

/* Some packages keep conmon off PATH, and then every handler must name it. */
static const char *monitor_of(struct json_map settings)
{
	list_each (pair, settings)
		if (text_after(pair->key, HANDLERS) && text_ends_with(pair->key, ".monitor_path") && *pair->value &&
		    !strpbrk(pair->value, "\"\\\n"))
			return pair->value;
	return NULL;
}

int crio_edit(struct engine_file *file, struct runtimes runtimes)
{
	struct json_map settings = { 0 };
	struct strings lines = { 0 };

	if (read_others(file->path, &settings) < 0 ||
	    check_default_stays(json_map_get(settings, "crio.runtime.default_runtime"), runtimes) < 0)
		return -1;

	const char *monitor = monitor_of(settings);
	list_each (runtime, runtimes) {
		if (toml_has_table(settings, arena_printf(HANDLERS "%s", runtime->name)))
			continue;
		list_push(&lines, arena_printf("[" HANDLERS "%s]", runtime->name));
		list_push(&lines, arena_printf("runtime_path = \"%s\"", runtime->path));
		list_push(&lines, "runtime_type = \"oci\"");
		list_push(&lines, "runtime_root = \"/run/" PACKAGE_NAME "\"");
		if (monitor)
			list_push(&lines, arena_printf("monitor_path = \"%s\"", monitor));
	}
	return toml_set_block(file, lines);
}
