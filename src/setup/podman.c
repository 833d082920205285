/*
 * A drop-in of our own. It sets no runtime_supports_* list: Podman before 4.8 cannot add to one, so ours
 * would replace the administrator's.
 */
#include "setup/edits.h"
#include "setup/toml.h"
#include "util/arena.h"

int podman_edit(struct engine_file *file, struct runtimes runtimes)
{
	struct strings lines = { 0 };
	struct json_map others;

	if (toml_outline_others(file, &others) < 0)
		return -1;
	if (runtimes.count && toml_has_table(others, "engine.runtimes"))
		return fail("it has an [engine.runtimes] of its own; move that to another drop-in");

	if (runtimes.count)
		list_push(&lines, "[engine.runtimes]");
	list_each (runtime, runtimes)
		list_push(&lines, arena_printf("%s = [\"%s\"]", runtime->name, runtime->path));
	return toml_set_block(file, lines);
}
