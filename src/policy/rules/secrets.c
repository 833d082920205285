/* For each secret the sandbox gets a placeholder and a URL on its loopback. The value is not in the config. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "linux/mount/options.h"
#include "net/gateway_protocol.h"
#include "net/url.h"
#include "policy/host/kept.h"
#include "policy/host/writable.h"
#include "policy/load/secret.h"
#include "policy/rules/mounts.h"
#include "policy/rules/rules.h"
#include "sandbox/gateway/secret_value.h"
#include "util/arena.h"
#include "util/look.h"
#include "util/path.h"
#include "util/text.h"

/* Engines do not give their runtime the caller's variables, so a value may also be a file in the state directory. */
static const char *usual_file(const struct plan *plan, const struct secret *secret)
{
	const char *keys = plan_kept_path(plan, "keys");

	return path_join(keys ? keys : KEPT_SYSTEM_PATH "/keys", secret->variable);
}

/* With a link on the way to the file, one run could choose which of the user's files the next run sends. */
static int check_links(const struct plan *plan, const struct host_path *file)
{
	struct strings writable = { 0 };

	if (writable_by_policy(plan->policy, &writable) < 0 || writable_by_mounts(plan->config->mounts, &writable) < 0)
		return -1;
	if (write_access_to(writable, file).escape)
		return fail("a link that a sandbox can change leads %s to %s; name that path if you mean it",
			    file->written, file->real);
	return 0;
}

/* Refuses a secret's file that a mount shows. Masking it would not do, since a mask is lost when the file is replaced.
 */
static int check_unreachable(const struct plan *plan, const char *path)
{
	struct host_path file;

	if (host_path_inspect(path, &file) < 0)
		return -1;
	list_each (mount, plan->config->mounts) {
		bool from_host = mount_is_bind(mount) || streq(mount->type, "scratch") || streq(mount->type, "copy");
		const char *source = NULL;

		if (from_host && mount->source && look_real(mount->source, &source) < 0)
			return -1;
		if (source && path_below(file.real, source))
			return fail("the sandbox could read %s through %s; move the file out of that directory", path,
				    mount->destination);
	}
	return check_links(plan, &file);
}

/* Returns 1 if the secret has a value, 0 if it is optional and has none, or -1. */
static int find_value(const struct plan *plan, const struct secret *secret, struct oci_secret *route)
{
	const char *usual = usual_file(plan, secret), *value;

	route->file = secret->file ?: (text_empty(getenv(secret->variable)) ? usual : NULL);
	int found = secret_value(route, &value);
	if (found > 0 && route->file && check_unreachable(plan, route->file) < 0)
		return -1;
	if (found != 0 || secret->optional)
		return found;
	if (!secret->file)
		return fail("agent-runc was not given that variable; set it, or write the value to %s", usual);
	return -1;
}

/* Why an optional secret that has a value is left out all the same, or NULL. */
static const char *obstacle(const struct plan *plan, const struct secret *secret)
{
	const char *elsewhere =
		strings_value(plan->config->process->env, secret->url_variable) ?: getenv(secret->url_variable);

	if (!plan->config->sandbox.gateway)
		return "keeping it outside needs network=none, and otherwise only the key env passes it";
	if (!text_empty(elsewhere) && !text_after(elsewhere, arena_printf("%s/", secret->url)) &&
	    !streq(elsewhere, secret->url))
		return arena_printf("%s says that it is for another host; name that with --secret %s=URL",
				    secret->url_variable, secret->variable);
	return NULL;
}

static void drop_variable(struct strings *env, const char *name)
{
	struct strings kept = { 0 };

	list_each (entry, *env)
		if (!text_after(*entry, arena_printf("%s=", name)))
			list_push(&kept, *entry);
	*env = kept;
}

/* Replaces the variable everywhere in the config, since the engine or `env` may have given it the real value. */
static void withhold(struct plan *plan, const char *name, const char *substitute)
{
	struct oci_config *config = plan->config;

	drop_variable(&config->process->env, name);
	drop_variable(&config->sandbox.exec.replaced_env, name);
	plan_set_variable(plan, name, substitute);
}

static void set_variables(struct plan *plan, const struct secret *secret, uint16_t port)
{
	struct url url;

	(void)url_parse(secret->url, &url);

	const char *path = *url.path ? url.path : secret->url_suffix;
	plan_set_variable(plan, secret->url_variable, arena_printf("http://127.0.0.1:%u%s", port, path ?: ""));
	if (secret->variable)
		withhold(plan, secret->variable, SECRET_PLACEHOLDER);
}

int plan_add_secret(struct plan *plan, const struct secret *secret, const char *layer)
{
	struct oci_gateway *gateway = plan->config->sandbox.gateway;
	struct oci_secret route = { secret->variable, secret->url, secret->header, .scheme = secret->scheme };

	int found = secret->variable ? find_value(plan, secret, &route) : 1;
	if (found <= 0)
		return found;
	if (secret->optional && plan_prefers_login(plan, secret->variable, layer))
		return 0;
	if (secret->optional && obstacle(plan, secret)) {
		warning("%s is %s: %s", secret->variable,
			strings_value(plan->config->process->env, secret->variable) ? "inside the sandbox" : "not used",
			obstacle(plan, secret));
		return 0;
	}
	if (!gateway)
		return fail("a secret needs network=none, since on an open network anyone could use its port");
	if (gateway->secrets.count == SECRETS_MAX)
		return fail("there are more than %d secrets and MCP servers with a URL", SECRETS_MAX);

	route.port = (uint16_t)(GATEWAY_SECRET_PORT + gateway->secrets.count);
	list_push(&gateway->secrets, route);
	set_variables(plan, secret, route.port);
	changes_add(plan->changes, "secret", layer, "%s leads to %s%s", secret->url_variable, secret->url,
		    secret->variable ? arena_printf(", and %s stays outside", secret->variable) : "");
	return 1;
}

/*
 * Deals with the variable of a secret that the gateway does not serve. `rival` names the secret that has taken this
 * one's URL variable, or is NULL.
 */
static void leave_out(struct plan *plan, const struct secret *secret, const char *rival, const char *layer)
{
	struct oci_secret route = { .variable = secret->variable };

	if (text_empty(strings_value(plan->config->process->env, secret->variable)))
		return;
	if (rival) {
		withhold(plan, secret->variable, "");
		list_push(&plan->config->sandbox.exec.emptied_env, secret->variable);
		changes_add(plan->changes, "secret", layer, "%s is emptied", secret->variable);
		warning("%s is not used, since %s is; it stays outside too", secret->variable, rival);
	} else if (!plan->jail && find_value(plan, secret, &route) == 0) {
		warning("the engine has put %s into the container; to keep it outside, write it to %s instead",
			secret->variable, usual_file(plan, secret));
	}
}

/* A later secret replaces one that has its variable, and an optional one that has its URL variable. */
int rule_secrets(struct plan *plan)
{
	const struct settings listed = plan->policy->secret;
	struct json_map variable_by_url = { 0 };
	struct strings settled = { 0 };

	for (size_t i = listed.count; i-- > 0;) {
		const struct secret *secret = listed.items[i].details;
		const char *rival = json_map_get(variable_by_url, secret->url_variable);

		if (strings_contain(settled, secret->variable) || (rival && secret->optional))
			continue;

		if (rival)
			return fail("secret %s: %s sets %s too; keep one, or give it a url-variable", secret->variable,
				    rival, secret->url_variable);

		int added = plan_add_secret(plan, secret, listed.items[i].layer);
		if (added < 0)
			return fail_within("secret %s", secret->variable);
		if (added) {
			list_push(&settled, secret->variable);
			list_push(&variable_by_url, (struct json_pair){ secret->url_variable, secret->variable });
		}
	}
	list_each (setting, listed) {
		const struct secret *secret = setting->details;

		if (!strings_contain(settled, secret->variable))
			leave_out(plan, secret, json_map_get(variable_by_url, secret->url_variable), setting->layer);
		list_push(&settled, secret->variable);
	}
	return 0;
}
