/* The command "sandbox allow". Unlike the other verbs, it also takes the id of a container that has no name. */
#include <fcntl.h>

#include "cli/sandbox/verbs.h"
#include "policy/load/egress.h"
#include "sandbox/gateway/gateway.h"
#include "sandbox/project/keeping.h"
#include "util/look.h"
#include "util/path.h"
#include "util/text.h"

/* Docker and containerd pass a subdirectory of one of these as --root. */
static const char *const engine_directories[] = { "/run/docker/runtime-runc", "/run/containerd/runc" };

static int add_engine_roots(struct strings *roots)
{
	array_each (directory, engine_directories) {
		struct strings namespaces = { 0 };

		if (look_list(AT_FDCWD, *directory, &namespaces) < 0)
			return -1;
		list_each (name, namespaces)
			list_push(roots, path_join(*directory, *name));
	}
	return 0;
}

/* Opens a running sandbox by its name, its id, or a prefix of its id, which is what engines print. */
static int open_running(const char *root, const char *name, struct container *container)
{
	struct strings roots = strings_of(root), ids;
	struct LIST(struct container) matches = { 0 };
	struct sandbox sandbox;

	if (sandbox_look_up(&sandbox, name) == 0 && keeping_find_container(&sandbox, container))
		return 0;
	if (streq(root, container_default_root()) && add_engine_roots(&roots) < 0)
		return -1;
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

int sandbox_allow(const struct call *call, const char *name, struct strings rest)
{
	struct strings patterns = { 0 };
	struct oci_egress_rules rules;
	struct container container;

	if (!rest.count)
		return fail("sandbox allow needs a host after the sandbox's name");
	list_each (text, rest) {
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
