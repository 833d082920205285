/* With an image the engine builds the container, and calls us back as its runtime to apply the policy. */
#include <stdlib.h>
#include <unistd.h>

#include "jail/steps.h"
#include "policy/load/egress.h"
#include "policy/load/handover.h"
#include "policy/load/preset.h"
#include "policy/load/secret.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/executables.h"
#include "util/path.h"
#include "util/program.h"
#include "util/random.h"
#include "util/text.h"

/* Each engine would set these unasked, and a proxy's URL may hold a password. */
static const char *const proxy_variables[] = { "http_proxy", "https_proxy", "ftp_proxy", "all_proxy",
					       "HTTP_PROXY", "HTTPS_PROXY", "FTP_PROXY", "ALL_PROXY" };

/* With these the runtime finds the caller's settings, state, authorities and keys, as a jail without an image does. */
static const char *const runtime_variables[] = { "HOME",         "XDG_CONFIG_HOME",   "XDG_STATE_HOME", "SSL_CERT_FILE",
						 "SSL_CERT_DIR", "GIT_CONFIG_GLOBAL", "SSH_AUTH_SOCK",  "GNUPGHOME" };

static void hand_over_variable(struct handover *handover, const char *name)
{
	const char *value = name ? getenv(name) : NULL;

	if (value)
		list_push(&handover->variables, (struct json_pair){ name, value });
}

static int describe_handover(struct jail *jail, struct handover *handover)
{
	const struct policy *policy = jail->policy;

	*handover = (struct handover){ .profile = jail->request.profile,
				       .preset = policy->preset ? policy->preset->name : NULL,
				       .directory = jail->directory };

	/* The key `project` would move the project to /workspace. The runtime finds it at the working directory. */
	list_each (flag, jail->request.flags)
		if (!streq(flag->key, "project"))
			list_push(&handover->flags, *flag);

	array_each (name, runtime_variables)
		hand_over_variable(handover, *name);
	list_each (variable, policy->env)
		if (!strchr(variable->text, '='))
			hand_over_variable(handover, variable->text);
	list_each (setting, policy->secret) {
		const struct secret *secret = setting->details;

		hand_over_variable(handover, secret->variable);
		hand_over_variable(handover, secret->url_variable);
	}

	if (jail_add_git_settings(jail) < 0)
		return -1;
	list_each (mount, jail->config.mounts) {
		const char *in_home = path_below(mount->destination, jail->home);

		if (in_home)
			list_push(&handover->home_files, (struct json_pair){ in_home, mount->source });
	}
	return 0;
}

static int begin_podman(struct strings *command)
{
	const char *runtime = executable_beside_self(RUNTIME_NAME);
	if (!runtime)
		return -1;

	*command = strings_of("podman", "--runtime", runtime, "run", "--http-proxy=false");
	return 0;
}

static int begin_docker(const struct policy *policy, struct strings *command)
{
	const char *needs_user = policy->git_push.count ? "git-push" : "sign";

	if (geteuid() != 0 && (policy->git_push.count || policy->sign.number))
		return fail("%s would run your git as root, since Docker's runtime is root; install Podman, or do "
			    "without --image",
			    needs_user);

	*command = strings_of("docker", "run", "--runtime", PACKAGE_NAME);
	array_each (name, proxy_variables)
		list_push(command, arena_printf("--env=%s=", *name));
	return 0;
}

static int check_request(const struct jail *jail)
{
	if (jail->policy->isolation.number == ISOLATION_VM)
		return fail("isolation=vm does not go with --image; run the engine inside the guest instead");
	if (json_map_get(jail->request.flags, "home"))
		return fail("--home does not go with --image, which has a home of its own; use --ro for the files that "
			    "it needs");
	if (strchr(jail->project, ':'))
		return fail("an engine cannot bind %s, whose path has a colon in it; rename it, or do without --image",
			    jail->project);
	return 0;
}

/* Returns the file's path, or NULL. The "@" keeps its name from being taken for a container's. */
static const char *hand_over(struct jail *jail)
{
	const char *path = path_join(container_default_root(), arena_printf("@image-%s", random_name()));
	struct handover handover;

	if (jail->request.dry_run)
		return path;

	cleanup_fd int directory = dir_open_private(container_default_root());
	if (directory < 0 || describe_handover(jail, &handover) < 0 || handover_write(path, &handover) < 0)
		return NULL;
	return path;
}

/* An open network has no gateway to publish a port, so the engine does that. */
static void publish_through_engine(const struct policy *policy, struct strings *command)
{
	list_each (value, policy->publish) {
		const struct oci_published_port port = published_port_of(value);

		list_push(command, arena_printf("--publish=127.0.0.1:%u:%u", port.host_port, port.port));
	}
}

int jail_image_command(struct jail *jail, struct strings *command)
{
	bool podman = program_is_installed("podman");

	if (check_request(jail) < 0)
		return -1;
	if (!podman && !program_is_installed("docker"))
		return fail(
			"--image needs Podman or Docker, and neither is installed in a system directory; install one");

	int begun = podman ? begin_podman(command) : begin_docker(jail->policy, command);
	const char *handover = begun < 0 ? NULL : hand_over(jail);
	if (!handover)
		return -1;

	list_append(command, strings_of("--rm", "--interactive", "--init", "--volume",
					arena_printf("%s:" HANDOVER_DESTINATION ":ro", handover), "--volume",
					arena_printf("%s:%s", jail->project, jail->project), "--workdir",
					jail_working_directory(jail)));
	if (isatty(STDIN_FILENO) && isatty(STDOUT_FILENO))
		list_push(command, "--tty");
	if (jail->policy->network.number == NETWORK_OPEN)
		publish_through_engine(jail->policy, command);

	list_push(command, jail->request.image);
	list_append(command, jail->request.command);
	return 0;
}
