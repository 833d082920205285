#include "setup/setup.h"

#include "policy/host/host.h"
#include "util/program.h"

static const struct engine *const engines[] = { &podman_engine, &docker_engine, &containerd_engine, &crio_engine };

const struct engines setup_engines = { engines, array_count(engines) };

const struct engine *setup_engine_find(const char *name)
{
	struct strings names = { 0 };

	array_each (engine, engines) {
		if (streq((*engine)->name, name))
			return *engine;
		list_push(&names, (*engine)->name);
	}
	return fail_null("unknown engine \"%s\"; use one of %s", name, strings_join(names, ", "));
}

const char *setup_default_path(const struct engine *engine)
{
	const char *base = host_base_directory("XDG_CONFIG_HOME", ".config");

	return geteuid() != 0 && engine->user_file && base ? path_join(base, engine->user_file) : engine->file;
}

int engine_config_read_drop_ins(struct engine_config *config, const char *path, const char *pattern)
{
	const char *directory = path_parent(path);
	struct strings paths = strings_of(path), drop_ins = { 0 };

	/* The main file's path is a prefix of the drop-ins' paths, so it sorts first. */
	if (text_ends_with(directory, ".conf.d")) {
		list_push(&paths, arena_copy(directory, strlen(directory) - strlen(".d")));
		if (engine_files_matching(path_join(directory, pattern), &drop_ins) < 0)
			return -1;
		paths = strings_union(paths, drop_ins);
	}

	/* Only the file that we edit must be readable. */
	list_each (each, paths)
		if (engine_config_add(config, *each) < 0 && streq(*each, path))
			return -1;
	list_each (file, config->files)
		if (streq(file->path, path))
			config->ours = file;
	return 0;
}

bool engine_config_is_changed(const struct engine_config *config)
{
	list_each (file, config->files)
		if (engine_file_is_changed(file))
			return true;
	return false;
}

/* The program's name must match as well as its file, because the name selects the profile. */
static bool leads_to(const char *program, const struct runtime *runtime)
{
	if (!streq(path_name(program), runtime->name))
		return false;
	return strchr(program, '/') ? streq(path_real(program), path_real(runtime->path))
				    : program_is_installed(program);
}

int setup_check(struct registration *registration, const struct engine *engine, const struct engine_config *config,
		struct runtimes installed)
{
	struct runtimes entries = { 0 };

	*registration = (struct registration){ 0 };
	if (engine->list(config, &entries) < 0)
		return -1;
	list_each (runtime, installed) {
		const struct runtime *entry = runtimes_find(entries, runtime->name);

		if (!entry)
			list_push(&registration->missing, runtime->name);
		else if (entry->path && leads_to(entry->path, runtime))
			list_push(&registration->correct, runtime->name);
		else
			list_push(&registration->foreign, (struct runtime){ entry->name, entry->path ?: "nothing" });
	}
	return 0;
}
