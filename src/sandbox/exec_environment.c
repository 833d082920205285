/*
 * Gives an exec the variables and the working directory that the policy gave the first process. An engine knows
 * nothing of the policy, and sends its original values again with each exec.
 */
#include <string.h>

#include "net/gateway_protocol.h"
#include "sandbox/features.h"
#include "util/arena.h"
#include "util/text.h"

/* A variable that the exec sets to something new keeps that value. Of two entries for a variable, the later wins. */
static void restore_policy_variables(struct oci_process *process, const struct oci_config *config)
{
	list_each (original, config->sandbox.exec.replaced_env) {
		const char *name = arena_copy(*original, strcspn(*original, "="));
		const char *value = strings_value(config->process->env, name);
		bool changed = strings_value(process->env, name) && !strings_contain(process->env, *original);

		if (value && !changed)
			list_push(&process->env, arena_printf("%s=%s", name, value));
	}
}

/* The engine may send a secret's real value. The config must not store that for comparison, so any is replaced. */
static void hide_secrets(struct oci_process *process, const struct oci_sandbox *sandbox)
{
	list_each (name, sandbox->exec.emptied_env)
		list_push(&process->env, arena_printf("%s=", *name));
	if (!sandbox->gateway)
		return;
	list_each (secret, sandbox->gateway->secrets)
		if (secret->variable)
			list_push(&process->env, arena_printf("%s=" SECRET_PLACEHOLDER, secret->variable));
}

static int adjust_process(struct launch *launch)
{
	const struct oci_config *config = launch->config;

	restore_policy_variables(launch->process, config);
	hide_secrets(launch->process, &config->sandbox);
	if (streq(launch->process->cwd, config->sandbox.exec.replaced_cwd))
		launch->process->cwd = config->process->cwd;
	return 0;
}

const struct feature exec_environment_feature = {
	.launch[STAGE_EXEC] = adjust_process,
};
