#include "setup/setup.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/command.h"
#include "util/arena.h"
#include "util/path.h"
#include "util/text.h"

struct options {
	bool print, undo;
	const char *file;
};

/* An empty value is refused, so that --file "$UNSET" does not edit the engine's real file. */
static int flag_file(const char *text, void *member)
{
	return *text ? flag_text(text, member) : fail("expected a file");
}

static const struct flag flags[] = {
	FLAG(options, print, "print", 0, NULL, "print the file as it would become, and change nothing"),
	FLAG(options, undo, "undo", 0, NULL, "take out what setup added"),
	FLAG_AS(flag_file, options, file, "file", 0, "FILE", "the engine's file, if it is not in the usual place"),
};

static int save(const struct engine_file *file)
{
	if (!engine_file_is_changed(file) || engine_file_save(file) == 0)
		return 0;
	if ((errno == EACCES || errno == EPERM) && geteuid() != 0)
		return fail("%s; run this as root", arena_strdup(fail_message()));
	return -1;
}

/* The file that gains our entries is saved before those that lose them, so that a failure loses no entry. */
static int save_all(const struct engine_config *config)
{
	if (save(config->ours) < 0)
		return -1;
	list_each (file, config->files)
		if (file != config->ours && save(file) < 0)
			return -1;
	return 0;
}

static void report(const struct engine *engine, const struct engine_config *config, struct runtimes runtimes)
{
	struct strings names = { 0 };

	if (!engine_config_is_changed(config)) {
		printf(runtimes.count ? "%s is up to date.\n" : "There is nothing to undo in %s.\n",
		       text_printable(config->ours->path));
		return;
	}
	list_each (runtime, runtimes)
		list_push(&names, runtime->name);
	list_each (file, config->files) {
		const char *path = text_printable(file->path);

		if (file == config->ours && runtimes.count)
			printf("Registered %s in %s.\n", strings_join(names, ", "), path);
		else if (engine_file_is_changed(file))
			printf(file->text ? "Took our runtimes out of %s.\n" : "Removed %s.\n", path);
	}
	if (engine->is_daemon)
		printf("Now restart %s.\n", engine->program);
}

static void print(const struct engine_file *file, const char *expected_path)
{
	if (!streq(file->path, expected_path))
		notice("this is %s, which %s imports", file->path, expected_path);
	printf("%s", file->text ?: "");
}

static void report_remaining_steps(const struct engine *engine, const struct engine_config *config,
				   struct runtimes runtimes)
{
	const struct strings links = runtimes_missing_links(runtimes);
	struct registration registration;

	if (setup_check(&registration, engine, config, runtimes) < 0)
		warning("%s", fail_message());
	list_each (entry, registration.foreign)
		warning("your own entry %s stays, and runs %s; remove it to get ours", entry->name, entry->path);
	list_each (link, links)
		notice("to register one more profile, first run: %s", *link);
}

static int setup(struct call *call)
{
	const struct options *options = call->options;
	const struct engine *engine = setup_engine_find(call->args.items[0]);
	struct engine_config config = { 0 };
	struct runtimes runtimes = { 0 };

	if (!engine || (!options->undo && runtimes_installed(&runtimes) < 0))
		return -1;

	const char *path = options->file ?: setup_default_path(engine);
	const char *here = *path == '/' ? "/" : path_real(".");
	if (!here)
		return -1;
	path = path_join(here, path);
	if (engine->read(&config, path) < 0 || engine->edit(&config, runtimes) < 0)
		return -1;

	if (options->print)
		print(config.ours, path);
	else if (save_all(&config) == 0)
		report(engine, &config, runtimes);
	else
		return -1;
	if (runtimes.count)
		report_remaining_steps(engine, &config, runtimes);
	return 0;
}

const struct subcommand setup_command = {
	.name = "setup",
	.usage = "podman|docker|containerd|crio",
	.summary = "register the runtime and its profiles with an engine",
	.details = "Registers this program, and each link beside it called agent-runc-PROFILE, in the engine's "
		   "configuration. The rest of the file stays as it is, and so does the default runtime. It "
		   "can be repeated, and restarts nothing.\n"
		   "Run by an ordinary user, it configures that user's own Podman or rootless Docker.",
	COMMAND_FLAGS(options, flags),
	.min_args = 1,
	.max_args = 1,
	.run = setup,
};
