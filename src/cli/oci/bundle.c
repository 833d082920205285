#include "cli/oci/bundle.h"

#include "container/service.h"

/* A user who gives no --bundle in a directory without a config.json probably meant "jail". */
static int suggest_a_bundle(const char *config)
{
	if (access(config, F_OK) == 0)
		return -1;
	return fail("%s; name a bundle with --bundle, or use \"agent-runc jail\" to run a command",
		    arena_strdup(fail_message()));
}

int bundle_plan(struct bundle_plan *plan, const struct bundle_options *options, const struct globals *globals,
		const char *id)
{
	const char *directory = path_real(options->directory ? options->directory : ".");
	if (!directory)
		return fail_within("bundle");

	*plan = (struct bundle_plan){
		.request = { .profile = globals->profile,
			     .profile_is_flag = globals->profile_is_flag,
			     .flags = globals->policy,
			     .id = id,
			     .bundle = directory,
			     .state_root = globals->root },
	};
	const char *path = options->config ? options->config : path_join(directory, "config.json");
	if (json_load(&oci_config_type, AT_FDCWD, path, &plan->config) < 0)
		return options->config || options->directory ? -1 : suggest_a_bundle(path);

	/* Warnings are collected in the config, to be shown later. policy_apply resets that list before it warns. */
	log_hold_warnings(id ? &plan->config.sandbox.notices : NULL);
	int result = policy_apply(&plan->config, &plan->request, &plan->changes);
	log_hold_warnings(NULL);
	if (result < 0)
		return -1;

	service_plan(&plan->config);
	list_each (change, plan->changes)
		log_debug("%s (%s): %s", change->key, change->layer, change->what);
	return 0;
}
