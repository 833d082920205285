/* Finds running sandboxes. The verbs publish and give are here too. */
#include "cli/sandbox/running.h"

#include <stdio.h>

#include "cli/sandbox/verbs.h"
#include "policy/host/kept.h"
#include "policy/host/writable.h"
#include "policy/load/egress.h"
#include "sandbox/detached/detached.h"
#include "sandbox/gateway/gateway.h"
#include "sandbox/info.h"
#include "util/cleanup.h"
#include "util/look.h"
#include "util/path.h"
#include "util/text.h"
#include "util/untrusted.h"

enum {
	/* The copy of a given file is in the state directory, which is usually in memory. */
	GIVEN_MEGABYTES_MAX = 100
};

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

/* A container that cannot be read has just ended, or belongs to another runtime. One with no profile is no sandbox. */
static void add_if_running(struct runnings *list, const char *root, const char *id)
{
	struct container container;

	if (container_open(&container, root, id) < 0)
		return;
	if (container_status(&container) != CONTAINER_STOPPED && container_config(&container) &&
	    container.config->sandbox.profile) {
		const struct oci_sandbox *sandbox = &container.config->sandbox;

		list_push(list, (struct running){
					.root = root,
					.id = id,
					.name = info_name(&container),
					.project = sandbox->info.project ?: sandbox->kept.project,
					.detached = faccessat(container.dir, DETACHED_SOCKET, F_OK, 0) == 0,
					.mcp_server = sandbox->info.mcp_server,
				});
	}
	container_close(&container);
}

int running_list(const char *root, struct runnings *list)
{
	struct strings roots = strings_of(root), ids;

	*list = (struct runnings){ 0 };
	if (streq(root, container_default_root()) && add_engine_roots(&roots) < 0)
		return -1;
	list_each (each, roots)
		if (container_list(*each, &ids) == 0)
			list_each (id, ids)
				add_if_running(list, *each, *id);
	return 0;
}

bool running_project_is_here(const char *project)
{
	const char *here = path_real(".");

	return project && here && path_below(here, project);
}

static bool matches(const struct running *running, const char *name)
{
	if (name)
		return *name && text_after(running->id, name);
	return !running->mcp_server && running_project_is_here(running->project);
}

int running_find(const char *root, const char *name, struct running *found)
{
	struct strings names = { 0 };
	struct runnings all;

	if (running_list(root, &all) < 0)
		return -1;
	list_each (running, all) {
		if (streq(running->name, name) || streq(running->id, name)) {
			*found = *running;
			return 1;
		}
		if (matches(running, name)) {
			*found = *running;
			list_push(&names, running->name);
		}
	}

	if (names.count > 1 && name)
		return fail("more than one running sandbox has an id that starts with \"%s\": %s", name,
			    strings_join(names, ", "));
	if (names.count > 1)
		return fail("several sandboxes are running in this project; name one of %s", strings_join(names, ", "));
	if (!names.count && name)
		fail_record("no running sandbox has the name \"%s\" or such an id; see \"agent-runc sandbox list\"%s",
			    name, kept_hint_of_root());
	else if (!names.count)
		fail_record("no sandbox is running in this project; see \"agent-runc sandbox list\"%s",
			    kept_hint_of_root());
	return (int)names.count;
}

int running_open(const char *root, const char *name, struct container *container)
{
	struct running running;

	if (running_find(root, name, &running) <= 0 || container_open(container, running.root, running.id) < 0)
		return -1;
	return container_config(container) ? 0 : -1;
}

/* These verbs take one argument, which a name may precede. */
int sandbox_publish(const struct call *call, const char *name, struct strings rest)
{
	struct setting value = { .text = rest.count ? rest.items[0] : name };
	struct container container;

	if (value_published_port(&value) < 0)
		return fail_within("sandbox publish needs [HOSTPORT:]PORT");

	const struct oci_published_port port = published_port_of(&value);
	if (running_open(call->globals.root, rest.count ? name : NULL, &container) < 0 ||
	    gateway_publish(&container, port) < 0)
		return -1;
	printf("localhost:%u leads to port %u of %s.\n", port.host_port, port.port, info_name(&container));
	return 0;
}

/* The sandbox may have put a link to any file of the user's in the place of the one that the user means. */
static int open_given(const struct oci_config *config, const char *path)
{
	const char *here = path_real("."), *project = config->sandbox.info.project;
	struct strings writable = project ? strings_of(project) : (struct strings){ 0 };
	struct host_path source;

	if (!here || host_path_inspect(*path == '/' ? path : path_join(here, path), &source) < 0 ||
	    writable_by_mounts(config->mounts, &writable) < 0)
		return -1;
	if (write_access_to(writable, &source).link)
		return fail("refusing to give %s, since a link that the sandbox can write leads it to %s; name that "
			    "path if you mean it",
			    path, source.real);
	if (source.status.st_size > GIVEN_MEGABYTES_MAX << 20)
		return fail("%s is larger than the limit of %d MB; start the sandbox with --ro for that", path,
			    GIVEN_MEGABYTES_MAX);
	return untrusted_open_file(AT_FDCWD, source.real);
}

int sandbox_give(const struct call *call, const char *name, struct strings rest)
{
	const char *path = rest.count ? rest.items[0] : name;
	struct container container;

	if (running_open(call->globals.root, rest.count ? name : NULL, &container) < 0)
		return -1;

	cleanup_fd int file = open_given(container.config, path);
	if (file < 0)
		return -1;

	const char *inside = info_give(&container, file, path_name(path));
	if (!inside)
		return -1;
	puts(text_printable(inside));
	return 0;
}
