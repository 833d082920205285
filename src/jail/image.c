/* With an image the engine builds the container, and calls us back as its runtime to apply the policy. */
#include <unistd.h>

#include "jail/jail.h"
#include "policy/load/profiles.h"
#include "util/arena.h"
#include "util/executables.h"
#include "util/path.h"
#include "util/program.h"
#include "util/text.h"

/* Each engine would set these unasked, and a proxy's URL may hold a password. */
static const char *const proxy_variables[] = { "http_proxy", "https_proxy", "ftp_proxy", "all_proxy",
					       "HTTP_PROXY", "HTTPS_PROXY", "FTP_PROXY", "ALL_PROXY" };

/* The engine passes on variables itself, since it does not give its runtime the caller's. */
static bool is_left_to_engine(const struct json_pair *flag)
{
	return streq(flag->key, "env") || streq(flag->key, "project");
}

static int begin_podman(const struct jail *jail, struct strings *command)
{
	const char *runtime = executable_beside_self(RUNTIME_NAME);
	if (!runtime)
		return -1;

	*command = strings_of("podman", "--runtime", runtime, "--runtime-flag",
			      arena_printf("profile=%s", jail->request.profile));
	list_each (flag, jail->request.flags)
		if (!is_left_to_engine(flag))
			list_append(command,
				    strings_of("--runtime-flag", arena_printf("%s=%s", flag->key, flag->value)));
	list_append(command, strings_of("run", "--http-proxy=false"));
	return 0;
}

static int begin_docker(const struct jail *jail, struct strings *command)
{
	const char *profile = jail->request.profile;

	list_each (flag, jail->request.flags)
		if (!is_left_to_engine(flag))
			return fail("Docker cannot pass --%s to its runtime; set that key in a profile "
				    "under " PROFILES_SYSTEM_PATH ", or install Podman",
				    flag->key);

	*command =
		strings_of("docker", "run", "--runtime",
			   streq(profile, PROFILE_DEFAULT) ? PACKAGE_NAME : arena_printf(PACKAGE_NAME "-%s", profile));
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

int jail_image_command(const struct jail *jail, const char *image, struct strings *command)
{
	bool podman = program_is_installed("podman");

	if (check_request(jail) < 0)
		return -1;
	if (!podman && !program_is_installed("docker"))
		return fail(
			"--image needs Podman or Docker, and neither is installed in a system directory; install one");
	int begun = podman ? begin_podman(jail, command) : begin_docker(jail, command);
	if (begun < 0)
		return -1;

	list_append(command, strings_of("--rm", "--interactive", "--init", "--volume",
					arena_printf("%s:%s", jail->project, jail->project), "--workdir",
					jail_working_directory(jail)));
	if (isatty(STDIN_FILENO) && isatty(STDOUT_FILENO))
		list_push(command, "--tty");
	list_each (variable, jail->policy->env)
		list_append(command, strings_of("--env", variable->text));

	list_push(command, image);
	list_append(command, jail->request.command);
	return 0;
}
