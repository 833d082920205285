/*
 * An agent's directories in the home are binds of KEPT/agents/v1/NAME, which all its sandboxes share: a
 * token that one of them refreshes would void any copy. The user's real ones are only read, to seed these.
 */
#include <unistd.h>

#include "linux/id_map.h"
#include "linux/mount/options.h"
#include "policy/load/preset.h"
#include "policy/rules/mounts.h"
#include "util/arena.h"
#include "util/path.h"
#include "util/text.h"

/* Pods on one node are not one user's, so they share nothing but what their volumes do. */
static bool is_pod(const struct oci_config *config)
{
	list_each (annotation, config->annotations)
		if (text_after(annotation->key, "io.kubernetes.cri.") ||
		    text_after(annotation->key, "io.kubernetes.pod."))
			return true;
	return false;
}

/* The files are ours on the host, whoever the container's user is. */
static int map_owner(const struct plan *plan, struct oci_mount *mount)
{
	const struct oci_user *user = &plan->config->process->user;
	uint32_t uid, gid;

	if (plan_host_user(plan, &uid, &gid) < 0)
		return -1;
	if (uid == geteuid())
		return 0;
	if (!host_is_root())
		return fail("user %u of the container cannot own the agent's state without root's help; pass "
			    "--userns=keep-id:uid=%u,gid=%u to Podman",
			    user->uid, user->uid, user->gid);
	mount->uid_mappings = id_map_swapping(geteuid(), uid);
	mount->gid_mappings = id_map_swapping(getegid(), gid);
	list_push(&mount->options, "idmap");
	return 0;
}

static int bind_state(struct plan *plan, const char *path, const char *layer)
{
	struct oci_agent *agent = &plan->config->sandbox.agent;
	const char *destination = path_join(plan->home, path);
	const struct oci_mount *covering = mounts_covering(plan->config->mounts, destination);

	/* It lies in a state directory already, or in a volume of the user's, where we create nothing. */
	if (covering && mount_is_bind(covering))
		return 0;

	struct oci_mount mount = { destination, "bind", path_join(agent->store, path),
				   .options = strings_of("bind", "rprivate", "nosuid", "nodev") };
	if (map_owner(plan, &mount) < 0)
		return -1;
	mounts_insert(&plan->config->mounts, mount);
	list_push(&agent->directories, path);
	changes_add(plan->changes, "preset", layer, "%s is kept in %s", destination, mount.source);
	return 0;
}

/* Dotfiles are often links into a repository, which a sandbox may once have had for its project. */
static bool is_honest_link(struct plan *plan, const struct host_path *source)
{
	const char *ending = S_ISDIR(source->status.st_mode) ? NULL : strrchr(path_name(source->written), '.');

	return text_ends_with(source->real, ending ? ending : strrchr(source->written, '/')) &&
	       mount_check_links(plan->policy, source) == 0 && !exposure_of(plan->sensitive, source, false);
}

static void add_seed(struct plan *plan, const struct preset_seed *seed)
{
	struct host_path source;

	if (!host_home() || host_path_inspect(path_join(host_home(), seed->path), &source) < 0 ||
	    !host_path_exists(&source))
		return;
	if (streq(source.written, source.real) || is_honest_link(plan, &source))
		list_push(&plan->config->sandbox.agent.seeds,
			  (struct oci_seed){ seed->path, source.real, .keys = seed->keys });
	else
		warning("%s is not copied for the agent, since it leads to %s", source.written, source.real);
}

int rule_agent_state(struct plan *plan)
{
	const struct preset *preset = plan->policy->preset;
	struct strings paths = { 0 };

	if (!preset || plan->policy->lockdown)
		return 0;

	/* Under a writable root the home has no mount of its own. */
	if (!plan->home)
		plan->home = path_clean(strings_value(plan->config->process->env, "HOME") ?: "/root");
	if (is_pod(plan->config))
		return 0;

	const char *agents = plan_kept_path(plan, "agents/v1");
	if (!agents)
		return -1;
	plan->config->sandbox.agent.store = path_join(agents, preset->name);

	/* Parents first. */
	list_each (file, preset->files)
		list_append(&paths, file->agent.state);
	strings_sort_unique(&paths);
	list_each (path, paths)
		if (bind_state(plan, *path, arena_printf("preset %s", preset->name)) < 0)
			return -1;

	list_each (file, preset->files)
		list_each (seed, file->agent.seeds)
			add_seed(plan, seed);
	return 0;
}
