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

static const struct flag flags[] = {
	FLAG(options, print, "print", 0, NULL, "print the file as it would become, and change nothing"),
	FLAG(options, undo, "undo", 0, NULL, "take out what setup added"),
	FLAG(options, file, "file", 0, "FILE", "the engine's file, if it is not in the usual place"),
};

static int apply(const struct setup_plan *plan)
{
	if (setup_apply(plan) == 0)
		return 0;
	if (errno == EACCES && geteuid() != 0)
		return fail("%s; run this as root", arena_strdup(fail_message()));
	return -1;
}

static void report(const struct setup_plan *plan, const struct engine *engine, struct runtimes runtimes)
{
	const char *path = text_printable(plan->path);
	struct strings names = { 0 };

	list_each (runtime, runtimes)
		list_push(&names, runtime->name);
	if (setup_plan_is_empty(plan)) {
		printf(names.count ? "%s is up to date.\n" : "There is nothing to undo in %s.\n", path);
		return;
	}
	if (names.count)
		printf("Registered %s in %s.\n", strings_join(names, ", "), path);
	else
		printf(plan->after ? "Took our runtimes out of %s.\n" : "Removed %s.\n", path);
	if (engine->afterwards)
		printf("Now %s.\n", engine->afterwards);
}

static void mention_missing_links(struct runtimes runtimes)
{
	struct strings profiles = setup_profiles_without_link(runtimes);

	list_each (profile, profiles)
		notice("to register the profile %s too, first run: ln -s " PACKAGE_NAME " %s/" PACKAGE_NAME "-%s",
		       *profile, path_parent(runtimes.items->path), *profile);
}

static int setup(struct call *call)
{
	const struct options *options = call->options;
	const struct engine *engine = setup_engine_find(call->args.items[0]);
	struct runtimes runtimes = { 0 };
	struct setup_plan plan;

	if (!engine || (!options->undo && setup_find_runtimes(&runtimes) < 0))
		return -1;

	const char *path = options->file ? options->file : setup_default_path(engine), *here = "/";
	if (*path != '/' && !(here = path_real(".")))
		return -1;
	if (setup_plan(&plan, engine, *path == '/' ? path : path_join(here, path), runtimes) < 0)
		return -1;

	if (options->print)
		printf("%s", plan.after ? plan.after : "");
	else if (setup_plan_is_empty(&plan) || apply(&plan) == 0)
		report(&plan, engine, runtimes);
	else
		return -1;
	if (runtimes.count)
		mention_missing_links(runtimes);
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
