#include "container/hooks.h"

#include "container/status.h"
#include "util/program.h"

static const struct kind {
	const char *name;
	size_t offset;
	enum container_status status;
	bool inside; /* runs in the container's root, not in the bundle */
} kinds[] = {
	[HOOK_PRESTART] = { "prestart", offsetof(struct oci_hooks, prestart), CONTAINER_CREATED, false },
	[HOOK_CREATE_RUNTIME] = { "createRuntime", offsetof(struct oci_hooks, create_runtime), CONTAINER_CREATED,
				  false },
	[HOOK_CREATE_CONTAINER] = { "createContainer", offsetof(struct oci_hooks, create_container), CONTAINER_CREATED,
				    true },
	[HOOK_START_CONTAINER] = { "startContainer", offsetof(struct oci_hooks, start_container), CONTAINER_CREATED,
				   true },
	[HOOK_POSTSTART] = { "poststart", offsetof(struct oci_hooks, poststart), CONTAINER_RUNNING, false },
	[HOOK_POSTSTOP] = { "poststop", offsetof(struct oci_hooks, poststop), CONTAINER_STOPPED, false },
};

static const struct oci_hook_list *hooks_of(const struct oci_config *config, const struct kind *kind)
{
	return (const struct oci_hook_list *)((const char *)&config->hooks + kind->offset);
}

struct strings hook_names(void)
{
	struct strings names = { 0 };

	array_each (kind, kinds)
		list_push(&names, kind->name);
	return names;
}

int hooks_check(const struct oci_config *config)
{
	array_each (kind, kinds)
		list_each (hook, *hooks_of(config, kind)) {
			if (hook->path[0] != '/')
				return fail("hooks.%s: the path \"%s\" is not absolute", kind->name, hook->path);
			if (hook->timeout.set && hook->timeout.value <= 0)
				return fail("hooks.%s: a timeout must be greater than zero", kind->name);
		}
	return 0;
}

int hooks_run(const struct container *container, enum hook_kind kind, pid_t pid)
{
	const struct oci_hook_list *hooks = hooks_of(container->config, &kinds[kind]);

	list_each (hook, *hooks) {
		struct oci_state state = status_describe(container, kinds[kind].status, pid);
		bool has_bundle = !kinds[kind].inside && access(state.bundle, X_OK) == 0;
		struct program program = {
			.path = hook->path,
			.args = hook->args,
			.env = hook->env.count ? hook->env : strings_from((const char *const *)environ),
			.directory = has_bundle ? state.bundle : NULL,
			.input = json_encode(&oci_state_type, &state, JSON_COMPACT),
			.timeout = hook->timeout.value,
		};

		if (program_run(&program, NULL) == 0)
			continue;
		fail_record_context("error running %s hook #%td", kinds[kind].name, hook - hooks->items);
		if (kind != HOOK_POSTSTOP)
			return -1;
		warning("%s", fail_message());
	}
	return 0;
}
