#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "jail/steps.h"
#include "util/arena.h"
#include "util/file.h"
#include "util/text.h"

static void add_namespace(struct oci_config *config, const char *type)
{
	list_push(&config->linux.namespaces, (struct oci_namespace){ .type = type });
}

static void add_namespaces(struct jail *jail)
{
	static const char *const always[] = { "mount", "pid", "ipc", "uts", "cgroup" };
	struct oci_config *config = &jail->config;

	array_each (type, always)
		add_namespace(config, *type);
	if (jail->policy.network.number == NETWORK_NONE)
		add_namespace(config, "network");
	if (geteuid() == 0)
		return;

	add_namespace(config, "user");
	list_push(&config->linux.uid_mappings, (struct oci_id_mapping){ geteuid(), geteuid(), 1 });
	list_push(&config->linux.gid_mappings, (struct oci_id_mapping){ getegid(), getegid(), 1 });
}

/* Files and pipes go straight in. For a terminal, the jail's own stands in. */
static int sort_streams(struct jail *jail)
{
	struct stat status;

	for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
		if (isatty(stream))
			jail->config.process->terminal = true;
		else
			jail->kept_streams |= 1U << stream;

		if (file_status(stream, "", &status, AT_EMPTY_PATH) == 0 && S_ISDIR(status.st_mode))
			return fail("descriptor %d is a directory, which would lead out of the jail; "
				    "redirect it from a file",
				    stream);
	}
	return 0;
}

/* The policy keeps those that it lists, which by default are none. */
static int grant_capabilities(struct jail *jail)
{
	struct strings granted = strings_of("CAP_CHOWN", "CAP_DAC_OVERRIDE", "CAP_FOWNER", "CAP_FSETID", "CAP_KILL",
					    "CAP_SETGID", "CAP_SETUID", "CAP_NET_BIND_SERVICE");

	list_each (wanted, jail->policy.capabilities)
		if (!strings_contain(granted, wanted->text))
			return fail("a jail cannot keep %s (%s); remove it from capabilities", wanted->text,
				    wanted->layer);

	jail->config.process->capabilities = arena_new(struct oci_capabilities);
	*jail->config.process->capabilities = (struct oci_capabilities){ granted, granted, granted, granted, granted };
	return 0;
}

static uint32_t current_umask(void)
{
	mode_t mask = umask(0);

	umask(mask);
	return mask;
}

int jail_add_process(struct jail *jail)
{
	struct strings command = jail->request.command;
	const char *shell = getenv("SHELL");
	struct oci_process *process = jail->config.process = arena_new(struct oci_process);

	process->args = command.count ? command : strings_of(text_empty(shell) ? "/bin/sh" : shell);
	process->cwd = jail_working_directory(jail);
	process->user = (struct oci_user){ geteuid(), getegid(), .umask = { current_umask(), true } };
	add_namespaces(jail);
	return grant_capabilities(jail) < 0 ? -1 : sort_streams(jail);
}
