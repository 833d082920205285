/* Handlers go in config.toml itself, since containerd 1.x lets an imported file replace the whole section. */
#include "policy/profiles.h"
#include "setup/edits.h"
#include "setup/toml.h"
#include "util/arena.h"
#include "util/text.h"

#define NEW_FILE "version = 2 # \"" PACKAGE_NAME " setup\" made this file.\n"

/* Each version of the file has another name for the plugin that Kubernetes talks to. */
static const struct json_pair plugins[] = {
	{ "1", "cri" },
	{ "2", "io.containerd.grpc.v1.cri" },
	{ "3", "io.containerd.cri.v1.runtime" },
};

struct config {
	struct json_map settings; /* all but ours */
	const char *plugin;
	const char *handlers; /* the path of their table */
	const char *default_name;
};

static int read_config(struct config *config, const struct engine_file *file)
{
	*config = (struct config){ 0 };
	if (toml_outline_others(file, &config->settings) < 0)
		return -1;

	const char *version = json_map_get(config->settings, "version");
	array_each (plugin, plugins)
		if (streq(plugin->key, version ? version : "1"))
			config->plugin = plugin->value;
	if (!config->plugin)
		return fail("version %s of this file is unknown; add the handlers by hand", version);

	const char *section = arena_printf("plugins.%s.containerd", config->plugin);
	const char *chosen = json_map_get(config->settings, arena_printf("%s.default_runtime_name", section));
	config->handlers = arena_printf("%s.runtimes", section);
	config->default_name = chosen ? chosen : "runc";
	return 0;
}

static bool has_handler(const struct config *config, const char *name)
{
	return toml_has_table(config->settings, arena_printf("%s.%s", config->handlers, name));
}

/* TOML lets nothing be added to a table that is written in braces. */
static int check_extensible(const struct config *config)
{
	list_each (pair, config->settings)
		if (*pair->value && toml_is_within(config->handlers, pair->key))
			return fail("%s is written in braces, so nothing can be added; give it a [header]", pair->key);
	return 0;
}

static void begin_handler(struct strings *lines, const struct config *config, const char *name)
{
	list_push(lines, arena_printf("[plugins.\"%s\".containerd.runtimes.%s]", config->plugin, name));
	list_push(lines, "runtime_type = \"io.containerd.runc.v2\"");
}

static void add_handlers(struct strings *lines, const struct config *config, struct runtimes runtimes)
{
	/* Once one of ours is the default, runc still stays, and is still the one to take after. */
	const bool default_is_ours = is_our_name(config->default_name) && !has_handler(config, config->default_name);
	const char *model = default_is_ours ? "runc" : config->default_name;

	/* It must agree with the kubelet, as that handler's does. */
	const char *driver = arena_printf("%s.%s.options", config->handlers, model);
	const char *in_braces = json_map_get(config->settings, driver);
	bool systemd = streq(json_map_get(config->settings, arena_printf("%s.SystemdCgroup", driver)), "true") ||
		       (in_braces && strstr(in_braces, "SystemdCgroup=true"));

	if (streq(model, "runc") && !has_handler(config, "runc")) {
		list_push(lines, "# A file that names any handler loses the built-in one, so here it is again.");
		begin_handler(lines, config, "runc");
	}
	list_each (runtime, runtimes) {
		if (has_handler(config, runtime->name))
			continue;
		begin_handler(lines, config, runtime->name);
		if (!streq(runtime->name, PACKAGE_NAME "-" PROFILE_OFF))
			list_push(lines, "pod_annotations = [\"" PACKAGE_NAME ".*\"]");
		list_push(lines, arena_printf("options.BinaryName = \"%s\"", runtime->path));
		if (systemd)
			list_push(lines, "options.SystemdCgroup = true");
	}
}

int containerd_edit(struct engine_file *file, struct runtimes runtimes)
{
	struct strings lines = { 0 };
	struct config config;

	if (!file->text)
		file->text = NEW_FILE;
	if (read_config(&config, file) < 0 || (runtimes.count && check_extensible(&config) < 0))
		return -1;
	if (!has_handler(&config, config.default_name) && check_default_stays(config.default_name, runtimes) < 0)
		return -1;

	if (runtimes.count)
		add_handlers(&lines, &config, runtimes);
	if (toml_set_block(file, lines) < 0)
		return -1;
	if (streq(file->text, NEW_FILE))
		engine_file_drop(file);
	return 0;
}
