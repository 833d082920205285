/* CRI-O gets a drop-in file of our own, with a handler for each profile. */
#include "setup/setup.h"

static int read_files(struct engine_config *config, const char *path)
{
	return engine_config_read_drop_ins(config, path, "*");
}

/* Some packages keep conmon off PATH, and then every handler must name it. */
static const char *monitor_of(struct toml handlers)
{
	list_each (entry, handlers)
		if (entry->key.count == 2 && streq(entry->key.items[1], "monitor_path") && !text_empty(entry->text) &&
		    !strpbrk(entry->text, "\"\\") && streq(text_printable(entry->text), entry->text))
			return entry->text;
	return NULL;
}

static int edit(struct engine_config *config, struct runtimes runtimes)
{
	struct strings lines = { 0 };
	struct toml others;

	if (block_parse_all(config, WITHOUT_BLOCK, &others) < 0)
		return -1;
	if (runtimes_check_default_stays(runtimes, toml_text(others, "crio", "runtime", "default_runtime")) < 0)
		return fail_within("CRI-O's configuration");

	const struct toml handlers = toml_below(others, "crio", "runtime", "runtimes");
	const char *monitor = monitor_of(handlers);
	list_each (runtime, runtimes) {
		if (toml_below(handlers, runtime->name).count)
			continue;
		list_push(&lines, arena_printf("[crio.runtime.runtimes.%s]", runtime->name));
		list_push(&lines, arena_printf("runtime_path = \"%s\"", runtime->path));
		list_push(&lines, "runtime_type = \"oci\"");
		list_push(&lines, "runtime_root = \"/run/" PACKAGE_NAME "\"");
		if (monitor)
			list_push(&lines, arena_printf("monitor_path = \"%s\"", monitor));
	}
	return block_set(config->ours, lines);
}

/* Without a path, CRI-O looks for the handler's name on PATH. */
static int list(const struct engine_config *config, struct runtimes *entries)
{
	struct toml all;

	if (block_parse_all(config, WITH_BLOCK, &all) < 0)
		return -1;

	const struct toml handlers = toml_below(all, "crio", "runtime", "runtimes");
	const struct strings names = toml_names(handlers);
	list_each (name, names) {
		const char *path = toml_text(handlers, *name, "runtime_path");

		list_push(entries, (struct runtime){ *name, text_empty(path) ? *name : path });
	}
	return 0;
}

const struct engine crio_engine = {
	.name = "crio",
	.program = "crio",
	.is_daemon = true,
	.file = "/etc/crio/crio.conf.d/" DROP_IN_NAME,
	.read = read_files,
	.edit = edit,
	.list = list,
};
