#include "policy/policy.h"

#include <limits.h>
#include <unistd.h>

#include "policy/host/kept.h"
#include "policy/load/first_start.h"
#include "policy/load/handover.h"
#include "policy/load/profiles.h"
#include "policy/load/resolve.h"
#include "policy/load/trust.h"
#include "policy/projects.h"
#include "policy/rules/rules.h"
#include "util/arena.h"
#include "util/path.h"
#include "util/text.h"

/* Returns NULL if the directory has been deleted. */
static const char *working_directory(void)
{
	char path[PATH_MAX];

	return getcwd(path, sizeof(path)) ? arena_strdup(path) : NULL;
}

static int describe_start(const struct policy_request *request, struct first_start *start)
{
	const char *directory = working_directory();

	/* Only Podman runs its runtime in the directory where the user typed the command. */
	int marked = engine_is_podman(request->bundle) && directory ? project_is_marked(directory) : 0;
	if (marked < 0)
		return -1;
	*start = (struct first_start){ .profile = request->profile, request->flags, directory, marked };
	return 0;
}

static bool belongs_to(const char *path, uid_t user)
{
	struct stat status;

	return path && stat(path, &status) == 0 && status.st_uid == user;
}

/* Finds the user who owns every project, has a home, and may use the engine. Without one, the data is root's. */
static struct oci_engine_user find_engine_user(const struct policy *policy, const char *socket)
{
	const struct oci_engine_user nobody = { 0 };
	struct stat project;

	if (!socket || !policy->project_directory || !host_is_root() || stat(policy->project_directory, &project) < 0)
		return nobody;

	const uid_t owner = project.st_uid;
	if (owner == 0 || !engine_admits(socket, owner) || !belongs_to(host_home_of(owner), owner))
		return nobody;
	list_each (other, policy->projects)
		if (!belongs_to(*other, owner))
			return nobody;
	return (struct oci_engine_user){ path_join(host_home_of(owner), KEPT_PATH_IN_HOME), owner, project.st_gid };
}

static int harden(struct plan *plan, struct policy_sources *sources, const struct first_start *start)
{
	const struct engine_bind *volume;

	if (!plan->config->process || !plan->config->root || !plan->config->root->path)
		return fail("the profile %s needs a config with a process and a root", sources->profile);

	/* Destinations are cleaned, so that the rules and the launcher mean the same place by each. */
	list_each (mount, plan->config->mounts)
		mount->destination = path_clean(mount->destination);
	if (engine_binds_inspect(plan->config, plan->bundle, &plan->binds) < 0)
		return -1;

	if (projects_find(plan, start->marked ? start->directory : NULL, sources, &volume) < 0)
		return -1;

	const struct policy *policy = policy_resolve(sources, plan->sensitive, plan->changes);
	if (!policy)
		return -1;

	plan->policy = policy;
	plan->config->sandbox.engine_user = find_engine_user(policy, sources->engine_socket);
	plan->capabilities = policy->capabilities;
	plan->project_is_workdir = !volume || policy->project.text;
	plan->project_destination = plan->project_is_workdir ? WORKSPACE : volume->destination;
	return rules_apply(plan);
}

int policy_apply(struct oci_config *config, const struct policy_request *request, struct policy_changes *changes)
{
	struct first_start first = { 0 };
	struct handover handover = { 0 };

	config->sandbox = (struct oci_sandbox){ 0 };
	if (engine_is_podman(request->bundle) && first_start_load(request->bundle, &first) < 0)
		return -1;

	if (handover_take(config, request->bundle, request->id != NULL, &handover) < 0)
		return -1;
	if (handover.format)
		first = (struct first_start){ handover.format, handover.profile, handover.flags,
					      .directory = handover.directory };

	const char *profile = first.format && !request->profile_is_flag ? first.profile : request->profile;
	if (streq(profile, PROFILE_OFF)) {
		if (request->flags.count)
			return fail("the profile " PROFILE_OFF
				    " enforces no policy; remove --%s, or use another profile",
				    request->flags.items[0].key);
		return 0;
	}

	struct first_start now;
	if (describe_start(request, &now) < 0)
		return -1;

	struct policy_sources sources = {
		.profile = profile,
		.image_jail = handover.format != 0,
		.engine_socket = engine_socket(config, request->bundle),
		.preset = handover.preset,
		.first_flags = { first.flags, first.directory },
		.flags = { now.flags, now.directory },
		.annotations = config->annotations,
	};
	struct sensitive sensitive = { .state_root = request->state_root };
	struct plan plan = {
		.config = config,
		.sensitive = &sensitive,
		.changes = changes,
		.id = request->id,
		.explains = !request->id,
		.bundle = request->bundle,
		.home_files = handover.home_files,
	};

	return harden(&plan, &sources, first.format ? &first : &now);
}

int policy_remember(const struct policy_request *request)
{
	if (!engine_is_podman(request->bundle) || (streq(request->profile, PROFILE_OFF) && !request->profile_is_flag))
		return 0;

	struct first_start now;
	if (describe_start(request, &now) < 0)
		return -1;
	return first_start_save(request->bundle, now);
}
