/* agent-runc sandbox VERB NAME ...: what can be done to a sandbox from outside it. */
#include <fcntl.h>

#include "cli/sandbox_verbs.h"
#include "container/gateway.h"
#include "container/keeping.h"
#include "policy/egress.h"
#include "util/arena.h"
#include "util/path.h"
#include "util/spelling.h"
#include "util/text.h"

/* Where Docker and containerd have their runtimes keep state. */
static const char *const engine_directories[] = { "/run/docker/runtime-runc", "/run/containerd/runc" };

static struct strings roots_to_search(const char *root)
{
	struct strings roots = strings_of(root), namespaces;

	if (!streq(root, container_default_root()))
		return roots;
	array_each (directory, engine_directories)
		if (dir_list(AT_FDCWD, *directory, &namespaces) == 0)
			list_each (name, namespaces)
				list_push(&roots, path_join(*directory, *name));
	return roots;
}

static bool open_by_name(const char *name, struct container *container)
{
	const char *path = sandbox_locate(name);
	struct sandbox sandbox;

	if (!path || sandbox_open(&sandbox, path) < 0)
		return false;
	sandbox_close(&sandbox);
	return keeping_find_container(&sandbox, container);
}

/* By its name, by its id, or by the start of it, which is what engines print. */
static int open_running(const char *root, const char *name, struct container *container)
{
	struct strings roots = roots_to_search(root), ids;
	struct LIST(struct container) matches = { 0 };

	if (open_by_name(name, container))
		return 0;
	list_each (each, roots) {
		if (container_list(*each, &ids) < 0)
			continue;
		if (strings_contain(ids, name))
			return container_open(container, *each, name);
		list_each (id, ids)
			if (*name && text_after(*id, name))
				list_push(&matches, (struct container){ .root = *each, .id = *id });
	}
	if (matches.count != 1)
		return fail("%s running sandbox has an id that starts with \"%s\"; see \"agent-runc list\", "
			    "or the engine's ps",
			    matches.count ? "more than one" : "no", name);
	return container_open(container, matches.items->root, matches.items->id);
}

static int allow(const struct call *call, const char *name, struct strings values)
{
	struct strings patterns = { 0 };
	struct oci_egress_rules rules;
	struct container container;

	if (!values.count)
		return fail("sandbox allow needs a host after the sandbox's name");
	list_each (text, values) {
		struct setting value = { .text = *text };

		if (value_destination(&value) < 0)
			return -1;
		list_push(&patterns, value.text);
	}
	if (egress_rules(patterns, (struct strings){ 0 }, &rules) < 0 ||
	    open_running(call->globals.root, name, &container) < 0)
		return -1;

	int result = gateway_allow(&container, &rules);
	container_close(&container);
	return result;
}

static const struct flag flags[] = {
	FLAG(sandbox_options, stat, "stat", 0, NULL, "diff: only name what has changed"),
	FLAG(sandbox_options, protected, "protected", 0, NULL, "apply: also files that the host executes or trusts"),
	FLAG(sandbox_options, force, "force", 0, NULL, "apply: the sandbox wins conflicts; remove: despite changes"),
	FLAG_AS(flag_format, sandbox_options, format, "format", 0, "text|json", "list: the form of the output"),
};

static const struct verb {
	const char *name;
	sandbox_verb *run;
	size_t min_args, max_args; /* after the verb */
	const char *flags;
} verbs[] = {
	{ "list", sandbox_list, 0, 0, "--format" },
	{ "diff", sandbox_diff, 1, ARGS_ANY, "--stat" },
	{ "apply", sandbox_apply, 1, ARGS_ANY, "--protected --force" },
	{ "discard", sandbox_discard, 1, ARGS_ANY, "" },
	{ "remove", sandbox_delete, 1, 1, "--force" },
	{ "allow", allow, 1, ARGS_ANY, "" },
	{ "ssh-config", sandbox_ssh_config, 1, 1, "" },
	{ "ssh-proxy", sandbox_ssh_proxy, 1, 1, "" },
};

/* "apply --stat" must not apply. */
static int check_flags(const struct verb *verb, const struct sandbox_options *options)
{
	const bool given[array_count(flags)] = { options->stat, options->protected, options->force,
						 options->format != OUTPUT_TEXT };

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
	return check_flags(verb, call->options) < 0 ? -1 : verb->run(call, args[0], strings_from(args + !!count));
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
	return fail("unknown command \"sandbox %s\"; did you mean \"sandbox %s\"?", typed,
		    spelling_nearest(typed, names));
}

const struct subcommand sandbox_command = {
	.name = "sandbox",
	.usage = "VERB [NAME] [ARG...]",
	.summary = "review, apply and remove what sandboxes have kept",
	.details = " list                    the named sandboxes, and those with changes to review\n"
		   " diff NAME [PATH...]     its changes to the project, as a patch\n"
		   " apply NAME [PATH...]    make them in the real project\n"
		   " discard NAME [PATH...]  drop them\n"
		   " remove NAME             delete the sandbox, with its home\n"
		   " allow NAME HOST...      let it reach more hosts while it runs\n"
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
