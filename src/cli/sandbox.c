/* agent-runc sandbox VERB NAME ...: what can be done to a sandbox from outside it. */
#include <glob.h>

#include "cli/command.h"
#include "container/gateway.h"
#include "policy/egress.h"
#include "util/arena.h"
#include "util/text.h"

/* Where Docker and containerd have their runtimes keep state. */
static const char *const engine_roots[] = { "/run/docker/runtime-*/*/", "/run/containerd/runc/*/" };

static struct strings roots_to_search(const char *root)
{
	struct strings roots = strings_of(root);
	glob_t found;

	if (!streq(root, container_default_root()))
		return roots;
	array_each (pattern, engine_roots) {
		if (glob(*pattern, 0, NULL, &found) == 0)
			for (size_t i = 0; i < found.gl_pathc; i++)
				list_push(&roots, arena_strdup(found.gl_pathv[i]));
		globfree(&found);
	}
	return roots;
}

/* By its id, or by the start of it, which is what engines print. */
static int open_running(const char *root, const char *name, struct container *container)
{
	struct strings roots = roots_to_search(root), ids;
	struct LIST(struct container) matches = { 0 };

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

static const struct {
	const char *name;
	int (*run)(const struct call *call, const char *name, struct strings rest);
} verbs[] = {
	{ "allow", allow },
};

static int sandbox(struct call *call)
{
	const char **args = call->args.items;

	array_each (verb, verbs)
		if (streq(verb->name, args[0]))
			return verb->run(call, args[1], strings_from(args + 2));
	return fail("unknown command \"sandbox %s\"; see \"agent-runc sandbox --help\"", args[0]);
}

const struct subcommand sandbox_command = {
	.name = "sandbox",
	.usage = "allow NAME HOST[:PORT]...",
	.summary = "let a running sandbox reach another host",
	.details = "Adds to the allowlist of a running jail or container, and of all that share its network, "
		   "until it "
		   "ends. It takes what --allow takes, and a deny rule still wins. NAME is the sandbox's id, "
		   "or the start of it.",
	.min_args = 2,
	.max_args = ARGS_ANY,
	.run = sandbox,
};
