/*
 * containerd reads config.toml and then what that imports. In 1.x a file that sets anything of a plugin replaces
 * all that earlier ones set of it, where 2.x merges them. So our handlers go in the last file that sets up the
 * plugin for Kubernetes, unless the version is one that only 2.x reads.
 */
#include "policy/load/profiles.h"
#include "setup/setup.h"

#define NEW_FILE "version = 2 # \"" PACKAGE_NAME " setup\" made this file.\n"
#define RUNC_SHIM "io.containerd.runc.v2"

enum {
	FILES_MAX = 256
};

static const struct version {
	const char *number;
	const char *plugin; /* the CRI plugin, which Kubernetes talks to */
	bool always_merged;
} versions[] = {
	{ "1", "cri", false },
	{ "2", "io.containerd.grpc.v1.cri", false },
	{ "3", "io.containerd.cri.v1.runtime", true },
	{ "4", "io.containerd.cri.v1.runtime", true },
};

/* The CRI plugin's settings, in all files and in the one that we edit. Both lists start below its table "containerd".
 */
struct cri {
	const struct version *version;
	struct toml all, in_ours;
};

/* Returns the highest config version that any of the files has. */
static const struct version *version_of(const struct engine_config *config, struct toml all)
{
	const struct strings numbers = toml_texts(all, "version");
	const struct version *highest = versions;

	list_each (number, numbers) {
		const struct version *known = NULL;

		array_each (version, versions)
			if (streq(version->number, *number))
				known = version;
		if (!known)
			return fail_null("%s: version %s is unknown; add the handlers by hand",
					 config->files.items->path, *number);
		highest = known > highest ? known : highest;
	}
	return highest;
}

static int read_cri(struct cri *cri, const struct engine_config *config, enum block_choice choice)
{
	struct toml all, ours;

	if (block_parse_all(config, choice, &all) < 0 || block_parse(config->ours, choice, &ours) < 0)
		return -1;

	/* The file that setup would make has version 2. */
	cri->version = config->ours->text ? version_of(config, all) : &versions[1];
	if (!cri->version)
		return -1;
	cri->all = toml_below(all, "plugins", cri->version->plugin, "containerd");
	cri->in_ours = toml_below(ours, "plugins", cri->version->plugin, "containerd");
	return 0;
}

/* Adds the files that `file` imports to `paths`, unless they are there already. */
static int add_imports(struct strings *paths, const struct engine_file *file)
{
	struct toml toml;

	if (block_parse(file, WITHOUT_BLOCK, &toml) < 0)
		return -1;

	const struct strings imports = toml_texts(toml, "imports");
	list_each (import, imports) {
		const char *path = path_clean(**import == '/' ? *import : path_join(path_parent(file->path), *import));
		struct strings matches = { 0 };

		if (!strchr(path, '*'))
			list_push(&matches, path);
		else if (engine_files_matching(path, &matches) < 0)
			return -1;
		list_each (match, matches) {
			if (!strings_contain(*paths, *match))
				list_push(paths, *match);
			if (paths->count > FILES_MAX)
				return fail("%s imports more than %d files", file->path, FILES_MAX);
		}
	}
	return 0;
}

static int choose_ours(struct engine_config *config)
{
	struct toml toml;
	struct cri cri;

	config->ours = config->files.items;
	if (read_cri(&cri, config, WITHOUT_BLOCK) < 0)
		return -1;
	list_each (file, config->files) {
		if (block_parse(file, WITHOUT_BLOCK, &toml) < 0)
			return -1;
		if (!cri.version->always_merged && toml_below(toml, "plugins", cri.version->plugin).count)
			config->ours = file;
	}
	return 0;
}

static int read_files(struct engine_config *config, const char *path)
{
	struct strings paths = strings_of(path);

	for (size_t i = 0; i < paths.count; i++)
		if (engine_config_add(config, paths.items[i]) < 0 || add_imports(&paths, &config->files.items[i]) < 0)
			return -1;
	return choose_ours(config);
}

static bool has_handler(struct toml settings, const char *name)
{
	return toml_below(settings, "runtimes", name).count > 0;
}

static const char *default_handler(const struct cri *cri)
{
	return toml_text(cri->all, "default_runtime_name") ?: "runc";
}

/* Our handlers copy the cgroup driver of the default handler, or of runc if the default is one of ours. */
static const char *model_handler(const struct cri *cri)
{
	const char *name = default_handler(cri);

	return runtime_name_is_ours(name) && !has_handler(cri->all, name) ? "runc" : name;
}

static bool uses_systemd(struct toml settings, const char *handler)
{
	return streq(toml_text(settings, "runtimes", handler, "options", "SystemdCgroup"), "true");
}

/* TOML lets nothing be added to a table that is written in braces. */
static int check_extensible(const struct engine_file *file, const struct cri *cri)
{
	const char *const way[] = { "plugins", cri->version->plugin, "containerd", "runtimes" };
	struct toml toml;

	if (block_parse(file, WITHOUT_BLOCK, &toml) < 0)
		return -1;
	array_each (name, way) {
		toml = toml_below(toml, *name);
		list_each (entry, toml)
			if (entry->kind == TOML_INLINE_TABLE && !entry->key.count)
				return fail("%s: %s is written in braces, so nothing can be added; give it a [header]",
					    file->path, *name);
	}
	return 0;
}

/* Fails if containerd 1.x and 2.x would read another cgroup driver, or other handlers with our names, from the files.
 */
static int check_releases_agree(const struct engine_file *file, const struct cri *cri, struct runtimes runtimes)
{
	const char *model = model_handler(cri), *disputed = NULL;

	if (uses_systemd(cri->all, model) != uses_systemd(cri->in_ours, model))
		disputed = arena_printf("%s's SystemdCgroup", model);
	list_each (runtime, runtimes)
		if (has_handler(cri->all, runtime->name) && !has_handler(cri->in_ours, runtime->name))
			disputed = arena_printf("the handler %s", runtime->name);
	if (!disputed || cri->version->always_merged)
		return 0;
	return fail("%s sets up the CRI plugin, so containerd 1.x ignores %s in earlier files, and 2.x does not; "
		    "set that in this file too",
		    file->path, disputed);
}

static void begin_handler(struct strings *lines, const struct cri *cri, const char *name)
{
	list_push(lines, arena_printf("[plugins.\"%s\".containerd.runtimes.%s]", cri->version->plugin, name));
	list_push(lines, "runtime_type = \"" RUNC_SHIM "\"");
}

static struct strings handler_lines(const struct cri *cri, struct runtimes runtimes)
{
	const char *model = model_handler(cri);
	struct strings lines = { 0 };

	if (streq(model, "runc") && !has_handler(cri->in_ours, "runc")) {
		list_push(&lines, "# A file that names any handler loses the built-in one, so here it is again.");
		begin_handler(&lines, cri, "runc");
	}
	list_each (runtime, runtimes) {
		if (has_handler(cri->all, runtime->name))
			continue;
		begin_handler(&lines, cri, runtime->name);
		if (!streq(runtime->name, PACKAGE_NAME "-" PROFILE_OFF))
			list_push(&lines, "pod_annotations = [\"" PACKAGE_NAME ".*\"]");
		list_push(&lines, arena_printf("options.BinaryName = \"%s\"", runtime->path));
		if (uses_systemd(cri->all, model))
			list_push(&lines, "options.SystemdCgroup = true");
	}
	return lines;
}

static int edit(struct engine_config *config, struct runtimes runtimes)
{
	struct engine_file *ours = config->ours;
	struct cri cri;

	if (read_cri(&cri, config, WITHOUT_BLOCK) < 0)
		return -1;
	if (runtimes.count && (check_extensible(ours, &cri) < 0 || check_releases_agree(ours, &cri, runtimes) < 0))
		return -1;
	if (!has_handler(cri.all, default_handler(&cri)) &&
	    runtimes_check_default_stays(runtimes, default_handler(&cri)) < 0)
		return fail_within("%s", ours->path);

	ours->text = ours->text ?: NEW_FILE;
	list_each (file, config->files) {
		const bool gets_handlers = file == ours && runtimes.count;

		if (block_set(file, gets_handlers ? handler_lines(&cri, runtimes) : (struct strings){ 0 }) < 0)
			return -1;
		if (streq(file->text, NEW_FILE))
			engine_file_drop(file);
	}
	return 0;
}

/* Lists only the handlers that both containerd 1.x and 2.x would find. */
static int list(const struct engine_config *config, struct runtimes *entries)
{
	struct cri cri;

	if (read_cri(&cri, config, WITH_BLOCK) < 0)
		return -1;

	const struct toml handlers = toml_below(cri.version->always_merged ? cri.all : cri.in_ours, "runtimes");
	const struct strings names = toml_names(handlers);
	list_each (name, names) {
		const char *shim = toml_text(handlers, *name, "runtime_type");
		const char *program = toml_text(handlers, *name, "options", "BinaryName");

		if (text_empty(program))
			program = streq(shim, RUNC_SHIM) ? "runc" : shim;
		list_push(entries, (struct runtime){ *name, program });
	}
	return 0;
}

const struct engine containerd_engine = {
	.name = "containerd",
	.program = "containerd",
	.is_daemon = true,
	.file = "/etc/containerd/config.toml",
	.read = read_files,
	.edit = edit,
	.list = list,
};
