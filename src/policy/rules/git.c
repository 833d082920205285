/* The keys git-push and sign. This rule fixes what the host's programs will be told, and points git inside at them. */
#include "sandbox/git/git.h"

#include <stdlib.h>

#include "linux/id_map.h"
#include "policy/host/git.h"
#include "policy/host/writable.h"
#include "policy/load/trust.h"
#include "policy/rules/rules.h"
#include "sandbox/bridge.h"
#include "util/arena.h"
#include "util/look.h"
#include "util/path.h"
#include "util/program.h"
#include "util/text.h"

/* Git hands "-c" options to its children in this variable. GIT_CONFIG_KEY_n would not do: agents drop *KEY* names. */
#define SETTINGS_VARIABLE "GIT_CONFIG_PARAMETERS"

/* The host's programs get only these of our variables. Others, such as PYTHONPATH, often lead into the project. */
/* clang-format off */
static const char *const passed_variables[] = {
	"USER", "LOGNAME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR",
	"DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY",
	"SSH_AUTH_SOCK", "GIT_SSH_COMMAND", "GNUPGHOME", "KRB5CCNAME", "GH_TOKEN", "GITHUB_TOKEN", "GITLAB_TOKEN",
	"SSL_CERT_FILE", "GIT_SSL_CAINFO", "http_proxy", "https_proxy", "HTTPS_PROXY", "no_proxy", "NO_PROXY",
};
/* clang-format on */

/* What ssh, gpg and git's HTTP client obey by default. */
static const char files_in_home[] = "~/.ssh/config ~/.gnupg/gpg.conf ~/.netrc";

struct git_plan {
	struct plan *plan;
	struct oci_git *config;
	struct host_git host;
	struct strings writable;
	struct strings inside; /* the words of SETTINGS_VARIABLE in the sandbox */
};

/* Refuses a setting or a command in which any word is a path that the sandbox can write. */
static int check_paths(const struct git_plan *git, const char *what, const char *text)
{
	const struct strings words = strings_split(text, " \t\n=:,;!\"'`()<>|&");
	struct host_path path;

	list_each (word, words) {
		const char *in_home = text_after(*word, "~/") ?: text_after(*word, "$HOME/");

		if (!in_home && **word != '/')
			continue;
		if (host_path_look(in_home ? path_join(host_home() ?: "/", in_home) : *word, &path) < 0)
			return -1;
		if (write_access_any(git->writable, &path))
			return fail("%s uses %s, which the sandbox can write; move it, or do not share it", what,
				    path.written);
	}
	return 0;
}

static void set_inside(struct git_plan *git, const char *key, const char *value)
{
	struct buffer word = { 0 };

	for (const char *byte = arena_printf("%s=%s", key, value); *byte; byte++) {
		if (*byte == '\'')
			buffer_put(&word, "'\\'", strlen("'\\'"));
		buffer_put(&word, byte, 1);
	}
	list_push(&git->inside, arena_printf("'%s'", word.bytes.data));
}

static int plan_environment(struct git_plan *git)
{
	git->config->env = strings_of(arena_printf("HOME=%s", host_home() ?: "/"));
	array_each (name, passed_variables) {
		const char *value = getenv(*name);

		if (!value)
			continue;
		if (check_paths(git, *name, value) < 0)
			return -1;
		list_push(&git->config->env, arena_printf("%s=%s", *name, value));
	}
	return check_paths(git, "git on the host", files_in_home);
}

static struct oci_git_remote *find_remote(const struct oci_git *config, const char *name)
{
	list_each (remote, config->remotes)
		if (streq(remote->name, name))
			return remote;
	return NULL;
}

static int add_remote(struct git_plan *git, const char *name)
{
	struct host_git_remote remote;

	if (host_git_find_remote(&git->host, name, &remote) < 0)
		return -1;
	if (!remote_is_trusted(git->host.repository, name, remote.fingerprint))
		return fail("a sandbox could have set this remote, which leads to %s; if that is right, run "
			    "\"agent-runc trust --remote %s\" in the project",
			    remote.shown, name);

	list_push(&git->config->remotes, (struct oci_git_remote){ name, remote.shown, .fetch_url = remote.fetch_url,
								  .push_url = remote.push_url });
	list_each (url, remote.spellings) {
		set_inside(git, arena_printf("url.git://" GIT_BRIDGE_HOST "/%s/.insteadOf", name), *url);
		set_inside(git, arena_printf("url.git://" GIT_BRIDGE_HOST "/%s/.pushInsteadOf", name), *url);
	}
	return 0;
}

static int add_grant(struct git_plan *git, const struct setting *grant)
{
	const char *colon = strchrnul(grant->text, ':'), *glob = *colon ? colon + 1 : "*";
	const char *name = arena_copy(grant->text, (size_t)(colon - grant->text));

	if (!find_remote(git->config, name) && add_remote(git, name) < 0)
		return fail_within("git-push %s", name);

	struct oci_git_remote *remote = find_remote(git->config, name);
	list_push(&remote->branches, glob);
	changes_add(git->plan->changes, "git-push", grant->layer, "branches that match %s may be pushed to %s at %s",
		    glob, name, remote->shown);
	return 0;
}

/*
 * In a rootless engine's user namespace, root's files seem to be nobody's, and ssh refuses to start if the system's
 * configuration includes such a file. With -F it reads only the user's.
 */
static int skip_system_ssh_config(struct git_plan *git)
{
	const char *command = git_config_value(git->host.all, "core", NULL, "sshcommand") ?: "ssh";

	if (!(streq(command, "ssh") || text_after(command, "ssh ")) || strstr(command, " -F"))
		return 0;

	int has_own = look_status(AT_FDCWD, path_join(host_home() ?: "/", ".ssh/config"), NULL, 0);
	if (has_own < 0)
		return -1;
	command = arena_printf("%s -F %s", command, has_own ? "~/.ssh/config" : "/dev/null");
	list_push(&git->config->transport, (struct json_pair){ "core.sshCommand", command });
	return 0;
}

static int plan_push(struct git_plan *git)
{
	const struct git_settings transport = host_git_transport(git->host.all);

	list_each (grant, git->plan->policy->git_push)
		if (add_grant(git, grant) < 0)
			return -1;
	list_each (setting, transport) {
		const char *key = git_setting_key(setting), *value = setting->value ?: "true";

		if (check_paths(git, arena_printf("git's %s.%s", setting->section, setting->name), value) < 0)
			return fail_within("git-push");
		list_push(&git->config->transport, (struct json_pair){ key, value });
	}
	if (id_map_in_user_namespace() && skip_system_ssh_config(git) < 0)
		return -1;

	set_inside(git, "core.gitProxy", GIT_BRIDGE " for " GIT_BRIDGE_HOST);
	if (!program_find("git"))
		return fail_within("git-push");
	return 0;
}

/* The repository's own file may choose the key, but only the user's files choose the program. */
static int plan_signer(struct git_plan *git, struct oci_git_signer *signer)
{
	const struct git_settings all = git->host.all, users = git->host.users;
	const char *format = git_config_value(all, "gpg", NULL, "format") ?: "openpgp";

	signer->is_ssh = streq(format, "ssh");
	signer->key = git_config_value(all, "user", NULL, "signingkey");
	signer->program = git_config_value(users, "gpg", format, "program");
	if (signer->is_ssh) {
		signer->program = signer->program ?: "ssh-keygen";
	} else if (streq(format, "openpgp")) {
		signer->program = signer->program ?: git_config_value(users, "gpg", NULL, "program") ?: "gpg";
		signer->key = signer->key ?: git_config_value(all, "user", NULL, "email");
	} else {
		return fail("git's gpg.format is %s, and only openpgp and ssh are supported", format);
	}

	if (text_empty(signer->key))
		return fail("git has no key to sign with; run \"git config --global user.signingKey KEY\"");
	if (check_paths(git, "git's user.signingKey", signer->key) < 0 ||
	    check_paths(git, "git's signing program", signer->program) < 0)
		return -1;
	if (text_after(signer->key, "~/"))
		signer->key = path_join(host_home() ?: "/", text_after(signer->key, "~/"));
	if (signer->program[0] != '/' && !program_find(signer->program))
		return -1;
	return 0;
}

/* Git stores whatever signature its program returns, so the bridge can stand in for gpg whatever the kind of key. */
static int plan_sign(struct git_plan *git)
{
	const char *signs_tags = git_config_value(git->host.all, "tag", NULL, "gpgsign");

	if (plan_signer(git, &git->config->signer) < 0)
		return fail_within("sign");
	set_inside(git, "gpg.format", "openpgp");
	set_inside(git, "gpg.program", GIT_SIGN_BRIDGE);
	set_inside(git, "commit.gpgSign", "true");
	if (signs_tags)
		set_inside(git, "tag.gpgSign", signs_tags);
	changes_add(git->plan->changes, "sign", git->plan->policy->sign.layer,
		    "commits and tags are signed on the host by %s", git->config->signer.program);
	return 0;
}

int rule_git(struct plan *plan)
{
	const struct policy *policy = plan->policy;
	struct git_plan git = { plan, .config = &plan->config->sandbox.git };

	if (!policy->git_push.count && !policy->sign.number)
		return 0;
	if (policy->isolation.number == ISOLATION_VM)
		return fail("git-push and sign need a socket, which cannot lead into a virtual machine; use "
			    "isolation=namespaces");

	const char *earlier = strings_value(plan->config->process->env, SETTINGS_VARIABLE);
	if (!text_empty(earlier))
		list_push(&git.inside, earlier);

	git.config->directory = plan_kept_path(plan, "git");
	if (!git.config->directory || writable_by_policy(policy, &git.writable) < 0 ||
	    writable_by_mounts(plan->config->mounts, &git.writable) < 0 ||
	    host_git_read(policy->project_directory, git.writable, &git.host) < 0 || plan_environment(&git) < 0 ||
	    check_paths(&git, "git on the host", git.config->directory) < 0)
		return -1;
	if ((policy->git_push.count && plan_push(&git) < 0) || (policy->sign.number && plan_sign(&git) < 0))
		return -1;

	plan_set_variable(plan, SETTINGS_VARIABLE, strings_join(git.inside, " "));
	bridge_add_mounts(&plan->config->mounts, GIT_STATE, GIT_BRIDGE_NAMES);
	return 0;
}
