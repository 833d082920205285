/*
 * Podman gets a drop-in file of our own. It sets no runtime_supports_* list: Podman before 4.8 cannot add to one, so
 * ours would replace the administrator's.
 */
#include "setup/setup.h"

static int read_files(struct engine_config *config, const char *path)
{
	return engine_config_read_drop_ins(config, path, "*.conf");
}

/* Without its default runtime, Podman runs no command at all. */
static int check_default_stays(const struct engine_config *config, struct runtimes runtimes)
{
	struct toml all, others;

	/* If a file does not parse, Podman is broken already, and an undo may be what repairs it. */
	if (block_parse_all(config, WITH_BLOCK, &all) < 0 || block_parse_all(config, WITHOUT_BLOCK, &others) < 0)
		return 0;

	const char *chosen = toml_text(others, "engine", "runtime");
	if (!chosen || !toml_below(all, "engine", "runtimes", chosen).count ||
	    toml_below(others, "engine", "runtimes", chosen).count)
		return 0;
	if (runtimes_check_default_stays(runtimes, chosen) < 0)
		return fail_within("Podman's configuration");
	return 0;
}

static int edit(struct engine_config *config, struct runtimes runtimes)
{
	struct strings lines = { 0 };
	struct toml others;

	if (check_default_stays(config, runtimes) < 0)
		return -1;
	if (!runtimes.count)
		return block_set(config->ours, lines);
	if (block_parse(config->ours, WITHOUT_BLOCK, &others) < 0)
		return -1;

	/* TOML allows a table only once. */
	if (toml_below(others, "engine", "runtimes").count)
		return fail("%s has an [engine.runtimes] of its own; move that to another drop-in", config->ours->path);

	list_push(&lines, "[engine.runtimes]");
	list_each (runtime, runtimes)
		list_push(&lines, arena_printf("%s = [\"%s\"]", runtime->name, runtime->path));
	return block_set(config->ours, lines);
}

/* An entry is a list, of which Podman takes the first path that exists. */
static int list(const struct engine_config *config, struct runtimes *entries)
{
	struct toml all;

	if (block_parse_all(config, WITH_BLOCK, &all) < 0)
		return -1;

	const struct toml table = toml_below(all, "engine", "runtimes");
	list_each (entry, table) {
		struct runtime *last = entries->count ? &entries->items[entries->count - 1] : NULL;

		if (entry->kind == TOML_ARRAY && entry->key.count == 1)
			list_push(entries, (struct runtime){ .name = entry->key.items[0] });
		else if (entry->text && last && (!last->path || access(last->path, F_OK) < 0))
			last->path = entry->text;
	}
	return 0;
}

const struct engine podman_engine = {
	.name = "podman",
	.program = "podman",
	.file = "/etc/containers/containers.conf.d/" DROP_IN_NAME,
	.user_file = "containers/containers.conf.d/" DROP_IN_NAME,
	.read = read_files,
	.edit = edit,
	.list = list,
};
