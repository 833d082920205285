/* A jail that has the name or the id of a running sandbox runs its command as one more process in that sandbox. */
#include <fnmatch.h>

#include "container/store.h"
#include "jail/jail.h"
#include "jail/steps.h"
#include "policy/host/kept.h"
#include "policy/load/preset.h"
#include "policy/load/profiles.h"
#include "sandbox/project/keeping.h"
#include "util/arena.h"
#include "util/path.h"
#include "util/text.h"

/* Reads the record of the stored sandbox with that name, which may be NULL. Returns 1, 0 if there is none, or -1. */
static int read_named(const char *name, struct sandbox *sandbox)
{
	if (!name || strchr(name, '/'))
		return 0;

	const char *store = kept_path(KEPT_USER, SANDBOXES);
	if (!store)
		return -1;

	int found = sandbox_open_optional(sandbox, path_join(store, name));
	if (found > 0)
		sandbox_close(sandbox);
	return found;
}

/* Opens the running jail whose id is `name`, which may be NULL, if there is one. */
static bool open_by_id(const char *root, const char *name, struct container *container)
{
	if (!name || !jail_runtime_pid(name) || container_open(container, root, name) < 0)
		return false;
	if (container_status(container) != CONTAINER_STOPPED && container_config(container))
		return true;
	container_close(container);
	return false;
}

int jail_project_of_name(const struct jail_request *request, const char **project)
{
	const char *name = json_map_get(request->flags, "name");
	struct container container;
	struct sandbox sandbox;

	if (open_by_id(request->state_root, name, &container)) {
		*project = container.record.bundle;
		container_close(&container);
		return 1;
	}

	int found = read_named(name, &sandbox);
	if (found == 0 && name && fnmatch("jail-[0-9]*-[0-9a-f][0-9a-f][0-9a-f][0-9a-f]", name, 0) == 0)
		return fail("no jail with the id %s is running; see \"agent-runc sandbox list\"", name);
	*project = found > 0 ? sandbox.record.kept.project : NULL;
	return found;
}

struct strings jail_terms(const struct jail *jail)
{
	struct strings terms = strings_of(arena_printf("profile=%s", jail->request.profile));

	if (jail->policy->preset)
		list_push(&terms, arena_printf("preset=%s", jail->policy->preset->name));

	/* `env` is left out, since each process has its own variables and their values must not be stored. */
	list_each (flag, jail->request.flags)
		if (!strings_contain(strings_of("env", "name", "project"), flag->key))
			list_push(&terms, arena_printf("%s=%s", flag->key, flag->value));
	return terms;
}

/* A running sandbox cannot change its policy, so a flag that it was not started with is refused. */
static int check_terms(const struct jail *jail, const struct sandbox *sandbox)
{
	const struct oci_kept *running = &sandbox->record.kept;
	struct strings terms = jail_terms(jail);

	if (jail->request.detached || jail->request.learns)
		return fail("sandbox %s is running; leave out --%s to join it, or stop it first", sandbox->name,
			    jail->request.detached ? "detach" : "learn");
	if (!running->terms.count)
		return fail("sandbox %s is running under an engine; use its exec command", sandbox->name);
	if (!streq(running->project, jail->project))
		return fail("sandbox %s is running in the project %s; choose another name", sandbox->name,
			    running->project);

	list_each (term, terms) {
		bool granted = streq(*term, "profile=" PROFILE_DEFAULT) || strings_contain(running->terms, *term) ||
			       (streq(*term, "project-mode=review") && running->trees.count);

		if (!granted)
			return fail("sandbox %s is running without %s; leave that out to join it, or end it first",
				    sandbox->name, *term);
	}
	return 0;
}

static int join(struct jail *jail, struct container *container)
{
	/* A container that is still being created holds its lock, so this waits for it. */
	if (store_lock(container) < 0 || store_load(container) < 0)
		return -1;
	store_unlock(container);
	if (!container_config(container) || jail_plan(jail) < 0)
		return -1;

	/* The process would land beside QEMU, and not in its guest. */
	if (container->config->sandbox.mirror || jail->vm)
		return fail("sandbox %s is running, and a sandbox with isolation=vm cannot be joined; end it first",
			    jail->policy->name.text);

	struct oci_process *process = jail->config.process;
	struct strings env = strings_from(container->config->process->env.items);

	list_append(&env, process->env);
	process->env = env;
	process->capabilities = NULL;
	return container_exec(container, process,
			      &(struct exec_options){ .process = { .kept_streams = jail->kept_streams } });
}

int jail_join(struct jail *jail, bool *joined)
{
	struct container container;
	struct sandbox sandbox;

	*joined = open_by_id(jail->request.state_root, jail->policy->name.text, &container);
	if (*joined) {
		sandbox = (struct sandbox){ .name = container.id, .record.kept = container.config->sandbox.kept };
		sandbox.record.kept.project = container.record.bundle;
	} else {
		int found = read_named(jail->policy->name.text, &sandbox);

		if (found <= 0)
			return found;
		*joined = keeping_find_container(&sandbox, &container);
	}
	if (!*joined)
		return 0;

	int code = check_terms(jail, &sandbox);
	if (code == 0)
		code = join(jail, &container);
	container_close(&container);
	return code;
}
