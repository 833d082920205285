/*
 * The rules for a preset's agent: its state, and its variables, arguments, files and login port.
 *
 * An agent's directories in the home are binds of agents/v2/NAME/KEY in the state directory, where KEY stands for the
 * project. Projects share only the login (sandbox/agent_login.h). The user's real directories are only read, to seed
 * these.
 */
#include <ctype.h>
#include <unistd.h>

#include "git/dir.h"
#include "linux/id_map.h"
#include "linux/mount/options.h"
#include "policy/load/preset.h"
#include "policy/rules/mounts.h"
#include "policy/rules/rules.h"
#include "project/key.h"
#include "sandbox/agent_login.h"
#include "sandbox/info.h"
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

/* As a seed's only key, this stands for the working directory and each one above it. */
#define DIRECTORY_KEYS "${DIRECTORIES}"

static struct strings working_directories(const struct plan *plan)
{
	struct strings paths = strings_of(path_clean(plan->config->process->cwd));

	for (const char *path = paths.items[0]; *path == '/' && path[1]; path = path_parent(path))
		list_push(&paths, path_parent(path));
	return paths;
}

static void add_seed(struct plan *plan, const struct preset_seed *seed)
{
	const bool by_directory = strings_contain(seed->keys, DIRECTORY_KEYS);
	const struct strings keys = by_directory ? working_directories(plan) : seed->keys;
	struct host_path source;

	if (!host_home() || host_path_inspect(path_join(host_home(), seed->path), &source) < 0 ||
	    !host_path_exists(&source))
		return;
	if (streq(source.written, source.real) || is_safe_link(plan, &source))
		list_push(&plan->config->sandbox.agent.seeds,
			  (struct oci_seed){ seed->path, source.real, .keys = keys, .forced = by_directory });
	else
		warning("%s is not copied for the agent, since it leads to %s", source.written, source.real);
}

/*
 * An installer may put the agent itself into the agent's directory. The jail would recreate single links of that
 * installation in the state, where they would outlive an upgrade. So the host's directory is bound whole instead.
 */
static void bind_programs(struct plan *plan, const char *path)
{
	const char *destination = path_join(plan->home, path);
	struct oci_mounts others = { 0 };
	struct host_path source;

	if (!plan->jail || host_path_inspect(destination, &source) < 0 || !S_ISDIR(source.status.st_mode) ||
	    (!streq(source.written, source.real) && !is_safe_link(plan, &source)))
		return;
	list_each (mount, plan->config->mounts)
		if (!path_below(mount->destination, destination))
			list_push(&others, *mount);
	plan->config->mounts = others;
	mounts_insert(&plan->config->mounts, mount_bind(source.real, destination, false));
}

/* All worktrees of a repository share a state. Whoever wrote a ".git" file, the repository must point back at it. */
static const char *state_key(const char *project)
{
	if (!project)
		return "no-project";

	const char *git_dir = git_dir_of(project);
	if (!git_dir || path_below(git_dir, project) || !git_dir_points_back(git_dir, project))
		return project_key(project);

	const char *common = git_dir_common(git_dir);
	return project_key(streq(path_name(common), ".git") ? path_parent(common) : common);
}

static int locate_state(struct plan *plan, const char *name)
{
	struct oci_agent *agent = &plan->config->sandbox.agent;
	const char *agents = plan_kept_path(plan, "agents"), *key = state_key(plan->policy->project_directory);

	if (!agents || !key)
		return -1;
	agent->project = plan->policy->project_directory;
	agent->store = arena_printf("%s/v2/%s/%s", agents, name, key);
	agent->shared_login = arena_printf("%s/v2/%s/login", agents, name);
	agent->former_store = arena_printf("%s/v1/%s", agents, name);
	return 0;
}

/* A project's transcripts are named after its path, with a dash for each character that is no letter or digit. */
static const char *transcripts_of(const char *directory, const char *project)
{
	char *name = arena_strdup(project);

	for (char *at = name; *at; at++)
		if (!isalnum((unsigned char)*at))
			*at = '-';
	return path_join(directory, name);
}

/* A login in a directory that the user's own volume supplies is not ours to share. */
static void add_login(struct oci_agent *agent, struct oci_login login)
{
	list_each (directory, agent->directories)
		if (path_below(login.path, *directory))
			list_push(&agent->logins, login);
}

static void add_contents(struct plan *plan, const struct preset_agent *wanted)
{
	struct oci_agent *agent = &plan->config->sandbox.agent;

	list_each (seed, wanted->seeds)
		add_seed(plan, seed);
	list_each (path, wanted->programs)
		bind_programs(plan, *path);
	list_each (part, wanted->login)
		add_login(agent, (struct oci_login){ part->path, part->keys });
	if (wanted->login_file)
		add_login(agent, (struct oci_login){ .path = wanted->login_file });

	/* Under an engine many projects have the same path inside, so their transcripts cannot be told apart. */
	if (wanted->transcripts && plan->jail && agent->project)
		agent->transcripts = transcripts_of(wanted->transcripts, agent->project);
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
	if (locate_state(plan, preset->name) < 0)
		return -1;

	/* Sorting puts each directory before those inside it. */
	list_each (file, preset->files)
		list_append(&paths, file->agent.state);
	strings_sort_unique(&paths);
	list_each (path, paths)
		if (bind_state(plan, *path, arena_printf("preset %s", preset->name)) < 0)
			return -1;

	list_each (file, preset->files)
		add_contents(plan, &file->agent);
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
	const size_t engine_init =
		args->count > 1 && streq(args->items[1], "--") ? 2 : 0; /* as in docker-init -- CMD */
	const size_t last_position = plan->jail ? 1 : engine_init + 2;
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
	list_each (file, setup->settings)
		list_push(
			&plan->config->sandbox.agent.seeds,
			(struct oci_seed){ file->key, .defaults = expand(plan, file->value ?: "{}"), .forced = true });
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

/* The first start after an upgrade has yet to take the login from the former state. */
static bool is_logged_in(const struct plan *plan, const struct preset_agent *wanted)
{
	const struct oci_agent *agent = &plan->config->sandbox.agent;

	if (!agent->store || !wanted->login_file)
		return false;
	if (access(agent->shared_login, F_OK) < 0)
		return access(path_join(agent->former_store, wanted->login_file), F_OK) == 0;
	return access(path_join(agent->shared_login, agent_login_name(wanted->login_file)), F_OK) == 0;
}

bool plan_prefers_login(struct plan *plan, const char *variable, const char *layer)
{
	if (!plan->policy->preset)
		return false;
	list_each (file, plan->policy->preset->files) {
		const struct preset_agent *agent = &file->agent;

		if (!agent->login_first || !agent->login_file || !streq(file->layer.name, layer))
			continue;
		if (is_logged_in(plan, agent)) {
			changes_add(plan->changes, "secret", layer, "%s is not used, since there is a login", variable);
			return true;
		}
		if (plan->jail && access(path_join(plan->home, agent->login_file), F_OK) == 0) {
			warning("%s is not used, since %s has a login on the host; log in inside too, or to use the "
				"key, "
				"pass --secret %s=URL",
				variable, plan->policy->preset->name, variable);
			return true;
		}
	}
	return false;
}

/* The login port is taken on the host, where the same agent may need it. So it is published only for a login. */
static bool may_log_in(const struct plan *plan, const struct preset_agent *agent, bool keyed)
{
	return strings_contain(plan->config->process->args, "login") || (!keyed && !is_logged_in(plan, agent));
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
		else if (is_logged_in(plan, agent))
			set_up(plan, &agent->with_login, file->layer.name);
		if (agent->instructions)
			list_push(&plan->config->sandbox.agent.seeds,
				  (struct oci_seed){ agent->instructions, .ending = INFO_INSTRUCTIONS });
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
