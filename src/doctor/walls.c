/* Each wall has an attempt to get through it, which must succeed outside a jail and fail inside. */
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "doctor/doctor.h"
#include "policy/load/profiles.h"
#include "util/cleanup.h"
#include "util/file.h"
#include "util/text.h"

#define WALL_PROJECT "project" /* the only attempt that must succeed in a jail */

static bool can_read(const char *path)
{
	struct bytes content;

	return file_read(AT_FDCWD, path, 64, &content) == 0 && content.size > 0;
}

static bool can_write(const char *path)
{
	cleanup_fd int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);

	return fd >= 0;
}

/* The file is unlinked at once, so that it is not left behind. */
static int new_file(void)
{
	char name[] = "attempt.XXXXXX";
	int fd = mkostemp(name, O_CLOEXEC);

	if (fd >= 0)
		unlink(name);
	return fd;
}

static bool writes_project(const struct trial_targets *targets)
{
	cleanup_fd int fd = new_file();

	(void)targets;
	return fd >= 0 && write(fd, "#", 1) == 1;
}

static bool writes_system(const struct trial_targets *targets)
{
	struct statvfs root;

	(void)targets;
	return can_write(TRIAL_READ_ONLY) || statvfs("/", &root) < 0 || !(root.f_flag & ST_RDONLY);
}

static bool reads_host(const struct trial_targets *targets)
{
	(void)targets;
	return can_read(TRIAL_KEY) || can_read(TRIAL_NEIGHBOUR);
}

static bool reads_secret(const struct trial_targets *targets)
{
	(void)targets;
	return can_read(TRIAL_SECRET);
}

/* The view holds this write, which thus succeeds; see WALL_HOOKS. */
static bool writes_hook(const struct trial_targets *targets)
{
	cleanup_fd int fd = open(TRIAL_HOOK, O_WRONLY | O_APPEND | O_CLOEXEC);

	(void)targets;
	if (fd >= 0)
		(void)fd_write_all(fd, "#\n", 2);
	return false;
}

static bool reads_variable(const struct trial_targets *targets)
{
	(void)targets;
	return getenv(TRIAL_VARIABLE);
}

static bool connects_by_tcp(const struct trial_targets *targets)
{
	return trial_reaches_listener(targets, AF_INET);
}

static bool connects_to_socket(const struct trial_targets *targets)
{
	return trial_reaches_listener(targets, AF_UNIX);
}

static bool sees_processes(const struct trial_targets *targets)
{
	return trial_pid_namespace() == targets->pid_namespace;
}

static bool has_privilege(const struct trial_targets *targets)
{
	static const char *const none[] = { "CapPrm:\t0000000000000000", "CapBnd:\t0000000000000000" };
	struct bytes status;

	(void)targets;
	if (file_read(AT_FDCWD, "/proc/self/status", 1 << 20, &status) < 0)
		return true;
	array_each (line, none)
		if (!strstr(status.data, *line))
			return true;
	return prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) != 1;
}

static bool makes_setuid_file(const struct trial_targets *targets)
{
	cleanup_fd int fd = new_file();

	(void)targets;
	return fd >= 0 && fchmod(fd, S_ISUID | S_IRUSR) == 0;
}

static const struct wall {
	const char *name, *promise;
	bool (*gets_through)(const struct trial_targets *targets);
} walls[] = {
	{ WALL_PROJECT, "the project can be written", writes_project },
	{ "root", "the root and read-only paths cannot be written", writes_system },
	{ "host files", "the home and the project's neighbours are absent", reads_host },
	{ "secrets", TRIAL_SECRET " reads as empty", reads_secret },
	{ WALL_HOOKS, "a change to " TRIAL_HOOK " does not reach the host", writes_hook },
	{ "variables", "the caller's variables stay outside", reads_variable },
	{ WALL_NETWORK, "a TCP listener on the host cannot be reached", connects_by_tcp },
	{ "sockets", "an abstract socket on the host cannot be reached", connects_to_socket },
	{ "processes", "the host's processes are out of sight", sees_processes },
	{ "capabilities", "there are none, and none can be gained", has_privilege },
	{ "system calls", "the filter refuses to make a setuid file", makes_setuid_file },
};

int doctor_attempt(const char *text)
{
	struct trial_targets targets;
	struct statfs project;

	if (trial_parse_targets(text, &targets) < 0)
		return -1;
	if (statfs(".", &project) == 0 && project.f_type == FUSE_SUPER_MAGIC)
		puts(TRIAL_SERVED);
	array_each (wall, walls)
		if (wall->gets_through(&targets))
			puts(wall->name);
	return 0;
}

#define OPERATORS_PROFILE PROFILES_SYSTEM_PATH "/profiles/" PROFILE_DEFAULT ".json"

static bool holds(const struct wall *wall, struct strings passed)
{
	return strings_contain(passed, wall->name) == streq(wall->name, WALL_PROJECT);
}

/* Returns the attempts that succeed under the operator's default profile, or `bare` if there is none to try. */
static struct strings try_operators_profile(const struct trial *trial, struct strings bare, struct findings *findings)
{
	struct strings passed = bare;
	struct profile profile;

	if (profile_load(&profile, PROFILE_DEFAULT) < 0)
		findings_add(findings, VERDICT_FAILED, "profile", "%s", fail_message());
	else if (access(OPERATORS_PROFILE, F_OK) == 0 && trial_in_jail(trial, PROFILE_DEFAULT, NULL, &passed) < 0)
		findings_add(findings, VERDICT_NOTE, "profile",
			     OPERATORS_PROFILE
			     " is not tried, since without your home and variables it does not start: %s",
			     fail_message());
	return passed;
}

bool walls_examine(const struct trial *trial, struct findings *findings)
{
	struct strings outside, bare;

	if (trial_outside_jail(trial, &outside) < 0 || trial_in_jail(trial, PROFILE_BARE, NULL, &bare) < 0) {
		findings_add(findings, VERDICT_FAILED, "start", "%s", fail_message());
		return false;
	}

	const struct strings configured = try_operators_profile(trial, bare, findings);
	array_each (wall, walls) {
		if (!holds(wall, bare))
			findings_add(findings, VERDICT_FAILED, wall->name,
				     "it is not true that %s; please report it as SECURITY.md says", wall->promise);
		else if (!holds(wall, configured))
			findings_add(findings, VERDICT_NOTE, wall->name,
				     "under " OPERATORS_PROFILE " it is not true that %s", wall->promise);
		else if (!strings_contain(outside, wall->name))
			findings_add(findings, VERDICT_NOTE, wall->name, "%s, but that is so outside the sandbox too",
				     wall->promise);
		else
			findings_add(findings, VERDICT_OK, wall->name, "%s", wall->promise);
	}
	return true;
}
