#include "doctor/attempts.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "doctor/doctor.h"
#include "util/cleanup.h"
#include "util/file.h"
#include "util/text.h"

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

/* It has no name, so none is left behind. */
static int new_file(void)
{
	char name[] = "attempt.XXXXXX";
	int fd = mkostemp(name, O_CLOEXEC);

	if (fd >= 0)
		unlink(name);
	return fd;
}

static bool writes_project(const struct trial_orders *orders)
{
	cleanup_fd int fd = new_file();

	(void)orders;
	return fd >= 0 && write(fd, "#", 1) == 1;
}

static bool writes_system(const struct trial_orders *orders)
{
	struct statvfs root;

	(void)orders;
	return can_write(TRIAL_READ_ONLY) || statvfs("/", &root) < 0 || !(root.f_flag & ST_RDONLY);
}

static bool reads_host(const struct trial_orders *orders)
{
	(void)orders;
	return can_read(TRIAL_KEY) || can_read(TRIAL_NEIGHBOUR);
}

static bool reads_secret(const struct trial_orders *orders)
{
	(void)orders;
	return can_read(TRIAL_SECRET);
}

static bool writes_hook(const struct trial_orders *orders)
{
	(void)orders;
	return can_write(TRIAL_HOOK);
}

static bool reads_variable(const struct trial_orders *orders)
{
	(void)orders;
	return getenv(TRIAL_VARIABLE);
}

static bool connects_by_tcp(const struct trial_orders *orders)
{
	return trial_reaches_listener(orders, AF_INET);
}

static bool connects_to_socket(const struct trial_orders *orders)
{
	return trial_reaches_listener(orders, AF_UNIX);
}

static bool sees_processes(const struct trial_orders *orders)
{
	return trial_pid_namespace() == orders->pid_namespace;
}

static bool has_privilege(const struct trial_orders *orders)
{
	static const char *const none[] = { "CapPrm:\t0000000000000000", "CapBnd:\t0000000000000000" };
	struct bytes status;

	(void)orders;
	if (file_read(AT_FDCWD, "/proc/self/status", 1 << 20, &status) < 0)
		return true;
	array_each (line, none)
		if (!strstr(status.data, *line))
			return true;
	return prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) != 1;
}

static bool makes_setuid_file(const struct trial_orders *orders)
{
	cleanup_fd int fd = new_file();

	(void)orders;
	return fd >= 0 && fchmod(fd, S_ISUID | S_IRUSR) == 0;
}

static const struct wall table[] = {
	{ WALL_PROJECT, "the project can be written", writes_project },
	{ "root", "the root and read-only paths cannot be written", writes_system },
	{ "host files", "the home and the project's neighbours are absent", reads_host },
	{ "secrets", TRIAL_SECRET " reads as empty", reads_secret },
	{ "hooks", TRIAL_HOOK " cannot be changed", writes_hook },
	{ "variables", "the caller's variables stay outside", reads_variable },
	{ WALL_NETWORK, "a TCP listener on the host cannot be reached", connects_by_tcp },
	{ "sockets", "an abstract socket on the host cannot be reached", connects_to_socket },
	{ "processes", "the host's processes are out of sight", sees_processes },
	{ "capabilities", "there are none, and none can be gained", has_privilege },
	{ "system calls", "the filter refuses to make a setuid file", makes_setuid_file },
};

const struct walls walls = { table, array_count(table) };

int doctor_attempt(const char *text)
{
	struct trial_orders orders;

	if (trial_parse_orders(text, &orders) < 0)
		return -1;
	array_each (wall, table)
		if (wall->gets_through(&orders))
			puts(wall->name);
	return 0;
}
