/* What a preset tells its agent, by variables, arguments and files, and the port for its login. */
#include <unistd.h>

#include "policy/load/preset.h"
#include "policy/rules/rules.h"
#include "util/arena.h"
#include "util/path.h"
#include "util/text.h"

static const char *expand(const struct plan *plan, const char *text)
{
	const char *start = strstr(text, "${"), *end = start ? strchr(start, '}') : NULL;

	if (!end)
		return text;

	const char *name = arena_copy(start + 2, (size_t)(end - start) - 2);
	const char *value = streq(name, "HOME") ? plan->home : strings_value(plan->config->process->env, name);
	return arena_printf("%.*s%s%s", (int)(start - text), text, value ? value : "", expand(plan, end + 1));
}

/* An image's entry point may stand before the agent. In a jail the command is the user's own. */
static void insert_arguments(struct plan *plan, struct strings arguments)
{
	struct strings *args = &plan->config->process->args, all = { 0 };
	bool inserted = false;

	list_each (arg, *args) {
		list_push(&all, *arg);
		if (inserted || all.count > (plan->jail ? 1 : 2) || !streq(path_name(*arg), plan->policy->preset->name))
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

/* Whether one of the secrets that the preset names is in force, whichever layer had the last word on it. */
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

/* The port is the host's, and the agent's outside may want it too, so it is taken only for a login. */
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

		/* Only a warning gets through an engine. */
		if (agent->notice)
			(plan->jail ? notice : warning)("%s", agent->notice);
	}
	return 0;
}
