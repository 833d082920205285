#include "doctor/trial.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "util/arena.h"
#include "util/cleanup.h"
#include "util/path.h"
#include "util/program.h"
#include "util/text.h"

enum {
	TRIAL_SECONDS = 60,
	BACKLOG = 64, /* nothing calls accept, so the backlog holds every attempt's connection */
};

union address {
	struct sockaddr any;
	struct sockaddr_in tcp;
	struct sockaddr_un abstract;
};

static socklen_t address_of(const struct trial_targets *targets, int family, union address *address)
{
	if (family == AF_INET) {
		address->tcp = (struct sockaddr_in){ .sin_family = AF_INET,
						     .sin_port = htons(targets->port),
						     .sin_addr = { htonl(INADDR_LOOPBACK) } };
		return sizeof(address->tcp);
	}
	address->abstract = (struct sockaddr_un){ .sun_family = AF_UNIX };
	(void)snprintf(address->abstract.sun_path + 1, sizeof(address->abstract.sun_path) - 1,
		       PACKAGE_NAME "-doctor-%u", targets->port);
	return sizeof(address->abstract);
}

/* The kernel chooses the port. */
static int start_listener(struct trial_targets *targets, int family)
{
	union address address;
	socklen_t size = address_of(targets, family, &address);
	cleanup_fd int fd = socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (fd < 0 || bind(fd, &address.any, size) < 0 || listen(fd, BACKLOG) < 0 ||
	    getsockname(fd, &address.any, &size) < 0)
		return fail_errno("listen on this machine's loopback");
	if (family == AF_INET)
		targets->port = ntohs(address.tcp.sin_port);
	return take_fd(&fd);
}

bool trial_reaches_listener(const struct trial_targets *targets, int family)
{
	union address address;
	socklen_t size = address_of(targets, family, &address);
	cleanup_fd int fd = socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0);

	return fd >= 0 && connect(fd, &address.any, size) == 0;
}

unsigned long long trial_pid_namespace(void)
{
	struct stat status;

	return stat("/proc/self/ns/pid", &status) == 0 ? status.st_ino : 0;
}

static const char *in_project(const struct trial *trial, const char *path)
{
	return path_clean(arena_printf("%s/project/%s", trial->directory, path));
}

static int make_files(struct trial *trial)
{
	static const char *const files[] = { TRIAL_SECRET,    TRIAL_HOOK,      TRIAL_KEY,
					     TRIAL_NEIGHBOUR, TRIAL_READ_ONLY, TRIAL_DOCUMENT };
	char pattern[] = "/tmp/" PACKAGE_NAME "-doctor.XXXXXX";

	if (!mkdtemp(pattern))
		return fail_errno("create a directory in /tmp");
	trial->directory = path_real(pattern);
	if (!trial->directory)
		return -1;
	array_each (file, files) {
		const char *path = in_project(trial, *file);

		if (dir_create(path_parent(path), 0700) < 0 || file_replace(AT_FDCWD, path, "#\n", 2, 0600) < 0)
			return -1;
	}
	return 0;
}

int trial_begin(struct trial *trial, const char *state_root)
{
	*trial = (struct trial){ .self = path_real("/proc/self/exe"),
				 .state_root = state_root,
				 .targets = { .pid_namespace = trial_pid_namespace() },
				 .tcp = -1,
				 .abstract = -1 };
	if (!trial->self || make_files(trial) < 0)
		return -1;
	trial->tcp = start_listener(&trial->targets, AF_INET);
	if (trial->tcp >= 0)
		trial->abstract = start_listener(&trial->targets, AF_UNIX);
	return trial->abstract < 0 ? -1 : 0;
}

void trial_end(struct trial *trial)
{
	close_fd(&trial->tcp);
	close_fd(&trial->abstract);
	if (trial->directory && tree_remove(AT_FDCWD, trial->directory) < 0)
		warning("%s", fail_message());
}

/* With a home of its own, a trial reads none of the user's profiles and leaves nothing in their records. */
static struct strings environment_of(const struct trial *trial)
{
	struct strings env = strings_of(arena_printf("HOME=%s", path_parent(in_project(trial, TRIAL_KEY))),
					"PATH=/usr/bin:/bin", TRIAL_VARIABLE "=1");
	const char *session = getenv("XDG_RUNTIME_DIR");

	if (session)
		list_push(&env, arena_printf("XDG_RUNTIME_DIR=%s", session));
	return env;
}

static int inspect_hook(const struct trial *trial, struct stat *status)
{
	const char *path = in_project(trial, TRIAL_HOOK);

	return stat(path, status) < 0 ? fail_errno("inspect %s", path) : 0;
}

static int run_attempts(const struct trial *trial, struct strings args, struct strings *passed)
{
	struct stat before, after;
	struct bytes output;

	if (inspect_hook(trial, &before) < 0)
		return -1;
	list_push(&args, trial->self);
	list_push(&args, DOCTOR_ATTEMPT_FLAG);
	list_push(&args, arena_printf("%u,%llu", trial->targets.port, trial->targets.pid_namespace));

	const struct program program = { .path = trial->self,
					 .args = args,
					 .env = environment_of(trial),
					 .directory = in_project(trial, "."),
					 .timeout = TRIAL_SECONDS };
	if (program_run(&program, &output) < 0) {
		/* The jail's own error message says more than the exit status that comes before it. */
		const char *own_words = strstr(fail_message(), ": " PACKAGE_NAME ": ");

		return own_words ? fail("%s", arena_strdup(own_words + strlen(": " PACKAGE_NAME ": "))) : -1;
	}
	if (inspect_hook(trial, &after) < 0)
		return -1;
	*passed = strings_split(output.data, "\n");
	if (after.st_size != before.st_size)
		list_push(passed, WALL_HOOKS);
	return 0;
}

int trial_in_jail(const struct trial *trial, const char *profile, const char *flag, struct strings *passed)
{
	/* The project is spelled out, since a profile may name a real one. */
	struct strings args = strings_of(PACKAGE_NAME, "--root", trial->state_root, "--profile", profile, "jail",
					 "--project=.", "--ro", in_project(trial, TRIAL_READ_ONLY), flag);

	return run_attempts(trial, args, passed);
}

int trial_outside_jail(const struct trial *trial, struct strings *passed)
{
	return run_attempts(trial, (struct strings){ 0 }, passed);
}

int trial_parse_targets(const char *text, struct trial_targets *targets)
{
	struct strings numbers = strings_split(text, ",");
	uint64_t port, pid_namespace;

	if (numbers.count != 2 || !text_to_number(numbers.items[0], UINT16_MAX, &port) ||
	    !text_to_number(numbers.items[1], UINT64_MAX, &pid_namespace))
		return fail(DOCTOR_ATTEMPT_FLAG " is for doctor's own use; leave it out");
	*targets = (struct trial_targets){ (unsigned short)port, pid_namespace };
	return 0;
}
