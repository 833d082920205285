/* agent-runc sandbox VERB NAME ...: what can be done to a sandbox from outside it. */
#include "cli/sandbox/verbs.h"
#include "util/text.h"

static const struct flag flags[] = {
	FLAG(sandbox_options, stat, "stat", 0, NULL, "diff, show: only name what has changed"),
	FLAG(sandbox_options, ignored, "ignored", 0, NULL, "diff, show: also show the files that git ignores"),
	FLAG(sandbox_options, branch, "branch", 0, "BRANCH", "apply: as a git branch, leaving your files alone"),
	FLAG(sandbox_options, protected, "protected", 0, NULL, "apply: also files that the host executes or trusts"),
	FLAG(sandbox_options, force, "force", 0, NULL,
	     "apply, undo: override your own changes; remove: despite changes"),
	FLAG(sandbox_options, save, "save", 0, NULL, "allow: also write the rule to the project's file"),
	FLAG(sandbox_options, run, "run", 0, "RUN", "show, undo: a run from the log, in place of the latest"),
	FLAG_AS(flag_format, sandbox_options, format, "format", 0, "text|json", "list: the form of the output"),
};

static const struct verb {
	const char *name;
	sandbox_verb *run;
	size_t min_args, max_args; /* after the verb */
	const char *flags;
} verbs[] = {
	{ "list", sandbox_list, 0, 0, "--format" },
	{ "diff", sandbox_diff, 0, ARGS_ANY, "--stat --ignored" },
	{ "apply", sandbox_apply, 0, ARGS_ANY, "--protected --force --branch" },
	{ "discard", sandbox_discard, 0, ARGS_ANY, "" },
	{ "log", sandbox_log, 0, 0, "" },
	{ "show", sandbox_show, 0, ARGS_ANY, "--run --stat --ignored" },
	{ "undo", sandbox_undo, 0, ARGS_ANY, "--run --force" },
	{ "remove", sandbox_delete, 0, 1, "--force" },
	{ "allow", sandbox_allow, 1, ARGS_ANY, "--save" },
	{ "watch", sandbox_watch, 0, 1, "" },
	{ "attach", sandbox_attach, 0, 1, "" },
	{ "stop", sandbox_stop, 0, 1, "" },
	{ "publish", sandbox_publish, 1, 2, "" },
	{ "give", sandbox_give, 1, 2, "" },
	{ "ssh-config", sandbox_ssh_config, 0, 1, "" },
	{ "ssh-proxy", sandbox_ssh_proxy, 0, 1, "" },
};

/* A flag that belongs to another verb is refused, so that "apply --stat" does not apply. */
static int check_flags(const struct verb *verb, const struct sandbox_options *options)
{
	const bool given[array_count(flags)] = { options->stat,   options->ignored,
						 options->branch, options->protected,
						 options->force,  options->save,
						 options->run,    options->format != OUTPUT_TEXT };

	for (size_t i = 0; i < array_count(flags); i++)
		if (given[i] && !strstr(verb->flags, flags[i].name))
			return fail("sandbox %s takes no --%s", verb->name, flags[i].name);
	return 0;
}

static int run_verb(const struct verb *verb, const struct call *call)
{
	const char **args = call->args.items + 1;
	const size_t count = call->args.count - 1;

	if (count < verb->min_args)
		return fail("sandbox %s needs a sandbox's name; see \"agent-runc sandbox list\"", verb->name);
	if (count > verb->max_args)
		return fail("unexpected argument \"%s\"; see \"agent-runc sandbox --help\"", args[verb->max_args]);
	if (check_flags(verb, call->options) < 0)
		return -1;
	return verb->run(call, args[0], strings_from(count ? args + 1 : args));
}

static int sandbox(struct call *call)
{
	const char *typed = call->args.items[0];
	struct strings names = { 0 };

	array_each (verb, verbs) {
		if (streq(verb->name, typed))
			return run_verb(verb, call);
		list_push(&names, verb->name);
	}
	return fail("unknown command \"sandbox %s\"; use one of %s", typed, strings_join(names, ", "));
}

const struct subcommand sandbox_command = {
	.name = "sandbox",
	.usage = "VERB [NAME] [ARG...]",
	.summary = "review, apply and remove what sandboxes have kept",
	.details = "Works on a project's held changes, on what a run with --review or --name has kept, and on "
		   "sandboxes that are running. Without a NAME, it means this project's.\n"
		   " list                    the sandboxes that are running or stored\n"
		   " diff NAME [PATH...]     its changes to the project, as a patch\n"
		   " apply NAME [PATH...]    make them in the real project\n"
		   " discard NAME [PATH...]  drop them\n"
		   " log                     the runs that have changed this project\n"
		   " show [PATH...]          what the latest one changed, as a patch\n"
		   " undo [PATH...]          take that back\n"
		   " remove NAME             delete the sandbox, with its home\n"
		   " allow NAME HOST...      let it reach more hosts while it runs\n"
		   " watch NAME              its refusals as they happen; one key allows\n"
		   " attach NAME             go back to a detached jail; Ctrl-\\ detaches\n"
		   " stop NAME               end it\n"
		   " publish NAME PORT       let the host reach that port; or HOSTPORT:PORT\n"
		   " give NAME FILE          hand it a read-only copy of a file\n"
		   " ssh-config NAME         an entry for ~/.ssh/config that leads into it\n"
		   " ssh-proxy NAME          the ProxyCommand of that entry\n"
		   "If a file has also been changed outside the sandbox, or is one that the host executes or "
		   "trusts, apply changes nothing. After an interruption, run it again.\n"
		   "allow takes what --allow takes, and a deny rule still wins. It holds for all that share the "
		   "network. Its NAME may also be a container's id, or the start of it.",
	COMMAND_FLAGS(sandbox_options, flags),
	.min_args = 1,
	.max_args = ARGS_ANY,
	.run = sandbox,
};
