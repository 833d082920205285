/*
 * The rules for a preset's agent: its state, and its variables, arguments, files and login port.
 *
 * An agent's directories in the home are binds of agents/v1/NAME in the state directory. All its sandboxes share them,
 * since a token that one sandbox refreshes would invalidate any copy. The user's real directories are only read, to
 * seed these.
 */
#include <unistd.h>

#include "linux/id_map.h"
#include "linux/mount/options.h"
#include "policy/load/preset.h"
#include "policy/rules/mounts.h"
#include "policy/rules/rules.h"
#include "util/arena.h"
#include "util/path.h"
#include "util/text.h"

/* The pods on one node belong to different people, so they get no shared agent state. */
static bool is_pod(const struct oci_config *config)
{
	list_each (annotation, config->annotations)
		if (text_after(annotation->key, "io.kubernetes.cri.") ||
		    text_after(annotation->key, "io.kubernetes.pod."))
			return true;
	return false;
}

/* On the host the state belongs to the calling user, so another container user needs an idmapped mount. */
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

	/* The path lies in another of the agent's directories, or in a user's volume, where we create nothing. */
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

/*
 * Dotfiles are often links into a repository that a sandbox may once have had for its project. So a link is followed
 * only if it keeps the file's extension, or the directory's name, and leads to nothing sensitive.
 */
static bool is_safe_link(struct plan *plan, const struct host_path *source)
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
	if (streq(source.written, source.real) || is_safe_link(plan, &source))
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

	/* Sorting puts each directory before those inside it. */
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

/* Replaces each ${NAME} with the value of that variable in the sandbox. */
static const char *expand(const struct plan *plan, const char *text)
{
	const char *start = strstr(text, "${"), *end = start ? strchr(start, '}') : NULL;

	if (!end)
		return text;

	const char *name = arena_copy(start + 2, (size_t)(end - start) - 2);
	const char *value = streq(name, "HOME") ? plan->home : strings_value(plan->config->process->env, name);
	return arena_printf("%.*s%s%s", (int)(start - text), text, value ? value : "", expand(plan, end + 1));
}

/* Inserts the arguments after the agent's name. That is the first word, or the second after an image's entry point. */
static void insert_arguments(struct plan *plan, struct strings arguments)
{
	struct strings *args = &plan->config->process->args, all = { 0 };
	const size_t last_position = plan->jail ? 1 : 2;
	bool inserted = false;

	list_each (arg, *args) {
		list_push(&all, *arg);
		if (inserted || all.count > last_position || !streq(path_name(*arg), plan->policy->preset->name))
			continue;
		list_each (argument, arguments)
			list_push(&all, expand(plan, *argument));
		inserted = true;
	}
	*args = all;
}

static bool is_set_by_key(const struct policy *policy, const char *name)
{
	return settings_find(policy->env, name) || strings_value(settings_texts(policy->env), name);
}

static void set_up(struct plan *plan, const struct preset_setup *setup, const char *layer)
{
	insert_arguments(plan, setup->arguments);
	list_each (variable, setup->env) {
		if (is_set_by_key(plan->policy, variable->key))
			continue;
		plan_set_variable(plan, variable->key, expand(plan, variable->value));
		changes_add(plan->changes, "env", layer, "%s is set", variable->key);
	}
	list_each (file, setup->defaults)
		list_push(&plan->config->sandbox.agent.seeds,
			  (struct oci_seed){ file->key, .defaults = expand(plan, file->value ?: "{}") });
}

/* Whether the gateway holds one of the API keys that the preset names, whichever layer configured it last. */
static bool has_key(const struct plan *plan)
{
	const struct oci_gateway *gateway = plan->config->sandbox.gateway;

	if (!gateway)
		return false;
	list_each (file, plan->policy->preset->files)
		list_each (entry, file->layer.entries)
			list_each (secret, gateway->secrets)
				if (streq(entry->key->name, "secret") && secret->variable &&
				    text_after(entry->value.text, arena_printf("%s=", secret->variable)))
					return true;
	return false;
}

/* The login port is taken on the host, where the same agent may need it. So it is published only for a login. */
static bool may_log_in(const struct plan *plan, const struct preset_agent *agent, bool keyed)
{
	const char *store = plan->config->sandbox.agent.store;

	if (strings_contain(plan->config->process->args, "login"))
		return true;
	return !keyed && !(store && agent->login_file && access(path_join(store, agent->login_file), F_OK) == 0);
}

static void publish_login_port(struct plan *plan, uint16_t port, const char *layer)
{
	struct oci_gateway *gateway = plan->config->sandbox.gateway;

	if (!plan->jail || !gateway)
		return;
	list_push(&gateway->publish, (struct oci_published_port){ port, port, .optional = true });
	changes_add(plan->changes, "publish", layer, "%u leads into the sandbox for a login, if it is free", port);
}

int rule_agent_setup(struct plan *plan)
{
	const struct preset *preset = plan->policy->preset;

	if (!preset || plan->policy->lockdown)
		return 0;

	bool keyed = has_key(plan);
	list_each (file, preset->files) {
		const struct preset_agent *agent = &file->agent;

		set_up(plan, &agent->always, file->layer.name);
		if (keyed)
			set_up(plan, &agent->with_key, file->layer.name);
		if (agent->login_port && may_log_in(plan, agent, keyed))
			publish_login_port(plan, agent->login_port, file->layer.name);

		/* An engine shows the user our warnings, but no other output. */
		if (agent->notice && plan->jail)
			notice("%s", agent->notice);
		else if (agent->notice)
			warning("%s", agent->notice);
	}
	return 0;
}
