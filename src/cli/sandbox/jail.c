#include "jail/jail.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/sandbox/dry_run.h"
#include "cli/sandbox/running.h"
#include "jail/caches.h"
#include "policy/load/profiles.h"
#include "policy/load/trust.h"
#include "sandbox/detached/detached.h"
#include "util/arena.h"
#include "util/fail.h"
#include "util/program.h"
#include "util/text.h"

struct options {
	bool detach, dry_run, learn, lockdown, review;
	enum output_format format;
	const char *image, *worktree;
};

/* An empty value is refused, or `--image "$UNSET"` would run the command on the host's files. */
static int flag_image(const char *text, void *member)
{
	*(const char **)member = text;
	return *text && *text != '-' ? 0 : fail("expected the name of an image");
}

static int flag_worktree(const char *text, void *member)
{
	*(const char **)member = text;
	return *text && *text != '-' ? 0 : fail("expected the name of a branch");
}

static const struct flag flags[] = {
	FLAG(options, dry_run, "dry-run", 0, NULL, "show what would be hidden, read-only and writable"),
	FLAG_AS(flag_format, options, format, "format", 0, "text|json", "the form of a dry run"),
	FLAG(options, lockdown, "lockdown", 0, NULL, "short for --profile lockdown: nothing can be changed"),
	FLAG(options, review, "review", 0, NULL, "short for --project-mode review: changes wait for \"sandbox apply\""),
	FLAG(options, detach, "detach", 0, NULL, "keep running without this terminal; see \"sandbox attach\""),
	FLAG(options, learn, "learn", 0, NULL, "allow every public host, and print at the end which were needed"),
	FLAG_AS(flag_worktree, options, worktree, "worktree", 0, "NAME",
		"work on the branch NAME, in a git worktree of its own"),
	FLAG_AS(flag_image, options, image, "image", 0, "IMAGE", "run in that image, through Podman or else Docker"),
};

static int run_in_image(const struct jail_request *request, const struct options *options)
{
	struct strings command;
	struct jail jail;

	if (jail_resolve(&jail, request) < 0 || jail_image_command(&jail, &command) < 0)
		return -1;
	if (options->dry_run) {
		jail_print_command(command);
		return 0;
	}
	if (jail_record_writable(&jail) < 0)
		return -1;
	return program_exec(command);
}

static int show_plan(const struct jail_request *request, const struct options *options)
{
	struct jail jail;

	if (jail_resolve(&jail, request) < 0 || jail_plan(&jail) < 0)
		return -1;
	jail_print(&jail, options->format);
	return 0;
}

/*
 * A jail has at most its user's rights, so it needs no sealed copy if that user cannot write the executable. A POSIX
 * ACL shows in the group's mode bits. Only the server knows a network file system's ACL, hence the faccessat.
 */
static bool could_change_this_program(void)
{
	struct stat status;

	return geteuid() == 0 || stat("/proc/self/exe", &status) < 0 || status.st_uid == geteuid() ||
	       (status.st_mode & (S_IWGRP | S_IWOTH)) || faccessat(AT_FDCWD, "/proc/self/exe", W_OK, AT_EACCESS) == 0;
}

static int run_on_host(const struct jail_request *request, char **argv)
{
	struct jail jail;
	bool joined;

	if (could_change_this_program() && container_seal_self(argv) < 0)
		return -1;

	/* This comes before the plan, because removing a stale jail may take files out of the project. */
	jail_clear_stale(request->state_root);
	if (jail_resolve(&jail, request) < 0)
		return -1;

	int code = jail_join(&jail, &joined);
	if (joined)
		return code;
	if (jail_plan(&jail) < 0)
		return -1;
	code = jail_run(&jail);
	if (code >= 0 || !jail.config.sandbox.kept.found_running)
		return code;

	/* Another jail with this name started at the same moment, so join that one. */
	const char *cause = arena_strdup(fail_message());
	code = jail_join(&jail, &joined);
	return joined ? code : fail("%s", cause);
}

/* Returns in two processes: in this one once the jail has started, and in a new one when the jail has ended. */
static int run_detached(const struct jail_request *request, char **argv)
{
	int client;

	if (could_change_this_program() && container_seal_self(argv) < 0)
		return -1;

	int is_runtime = detached_fork(request->state_root, &client);
	if (is_runtime < 0)
		return -1;
	return is_runtime ? run_on_host(request, argv) : attach_report_start(client);
}

static int check_options(const struct options *options, const struct globals *globals)
{
	const char *mode = json_map_get(globals->policy, "project-mode");

	if (options->lockdown && !streq(globals->profile, PROFILE_DEFAULT) && !streq(globals->profile, "lockdown"))
		return fail("--lockdown is a profile, and so is %s; choose one", globals->profile);
	if (options->review && mode && !streq(mode, "review"))
		return fail("--review is a project mode, and so is %s; choose one", mode);
	if (options->worktree && json_map_get(globals->policy, "project"))
		return fail("--worktree sets the project, and so does --project; choose one");
	if (options->image && (options->detach || options->learn))
		return fail("--%s is for a jail without --image", options->detach ? "detach" : "learn");
	if (options->format == OUTPUT_JSON && (!options->dry_run || options->image))
		return fail("--format json is for --dry-run without --image; %s",
			    options->dry_run ? "leave it out" : "add that, or leave it out");
	return 0;
}

static int run(struct call *call)
{
	const struct options *options = call->options;
	const struct globals *globals = &call->globals;
	struct jail_request request = {
		.command = call->args,
		.image = options->image,
		.profile = options->lockdown ? "lockdown" : globals->profile,
		.flags = globals->policy,
		.state_root = globals->root,
		.detached = options->detach,
		.learns = options->learn,
		.in_worktree = options->worktree,
		.cgroup_driver = globals->cgroup_driver,
	};

	if (check_options(options, globals) < 0)
		return -1;
	if (options->review)
		list_push(&request.flags, (struct json_pair){ "project-mode", "review" });
	if (options->worktree) {
		const char *worktree = jail_worktree(options->worktree, request.state_root, !options->dry_run);

		if (!worktree)
			return -1;
		list_push(&request.flags, (struct json_pair){ "project", worktree });
	}
	if (options->detach && !options->dry_run)
		return run_detached(&request, call->argv);
	request.dry_run = options->dry_run;
	if (options->image)
		return run_in_image(&request, options);
	return options->dry_run ? show_plan(&request, options) : run_on_host(&request, call->argv);
}

const struct subcommand jail_command = {
	.name = "jail",
	.usage = "[--] [CMD...]",
	.summary = "run a command in a sandbox made from this host",
	.details = "Runs CMD, or a shell, as the calling user. The top of the git working tree, or else the "
		   "current directory, is the project, and stays writable. The system's directories and the toolchains "
		   "on PATH are read-only; /tmp "
		   "and the home are empty and vanish at exit; the rest of the host, its environment "
		   "variables and the network are absent.\n"
		   "A known coding agent, such as claude or codex, also reaches its own service and keeps its "
		   "state between runs. Flags come before CMD.\n"
		   "The exit code is CMD's: 128+N for signal N, 126 if it cannot be executed and 127 if it "
		   "is not found. It is 124 after a timeout, and 125 if the jail itself fails.",
	COMMAND_FLAGS(options, flags),
	.order = FLAGS_FIRST,
	.max_args = ARGS_ANY,
	.takes_policy = true,
	.failure_code = JAIL_EXIT_FAILURE,
	.run = run,
};

struct clear_options {
	bool all;
};

static const struct flag clear_flags[] = {
	FLAG(clear_options, all, "all", 0, NULL, "those of every project"),
};

static int clear(struct call *call)
{
	const struct clear_options *options = call->options;
	struct sensitive sensitive = { .state_root = call->globals.root };
	const char *project = NULL, *untrusted_top;

	if (options->all && call->args.count)
		return fail("--all takes no directory; leave one of them out");
	if (!options->all) {
		project = project_check(call->args.count ? call->args.items[0] : ".", &sensitive);
		if (project && !call->args.count)
			project = jail_default_project(project, &sensitive, &untrusted_top);
		if (!project)
			return -1;
	}
	if (caches_clear(project) < 0)
		return -1;
	return 0;
}

const struct subcommand clear_caches_command = {
	.name = "clear-caches",
	.usage = "[DIR]",
	.summary = "remove the package and compiler caches that jails have kept",
	.details = "Removes the caches of the project DIR, or of the current project. The host's own caches are not "
		   "touched.",
	COMMAND_FLAGS(clear_options, clear_flags),
	.max_args = 1,
	.run = clear,
};
