#include "util/program.h"

#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/wait.h>

#include "util/child.h"

#define HOMEBREW_DIRECTORY "/home/linuxbrew/.linuxbrew/bin"

enum {
	OUTPUT_MAX = 16 << 20,
	QUOTED_MAX = 400,
};

/* NixOS keeps its set-user-id programs in the first of these. */
static const char system_directories[] =
	"/run/wrappers/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/snap/bin:"
	"/run/current-system/sw/bin:/nix/var/nix/profiles/default/bin:/run/current-system/profile/bin";

/* Only the Nix or Guix daemon writes below these, so an entry of PATH that lies there is safe to follow. */
static const char *const package_stores[] = { "/nix/store", "/gnu/store", "/etc/profiles/per-user" };

/* A user's own package managers come last, so that they cannot take the place of a system program. */
static const char *const home_directories[] = { ".nix-profile/bin", ".local/state/nix/profile/bin", ".guix-profile/bin",
						".linuxbrew/bin" };

static struct strings trusted_directories(void)
{
	struct strings directories = strings_split(system_directories, ":");
	const struct strings path = strings_split(getenv("PATH") ?: "", ":");
	const char *home = getenv("HOME");

	list_each (entry, path)
		array_each (store, package_stores)
			if (**entry == '/' && path_below(path_clean(*entry), *store))
				list_push(&directories, path_clean(*entry));

	/* Homebrew belongs to an ordinary user, so it counts only for those who have put it on their PATH. */
	if (strings_contain(path, HOMEBREW_DIRECTORY))
		list_push(&directories, HOMEBREW_DIRECTORY);
	array_each (directory, home_directories)
		if (home && *home == '/' && strings_contain(path, path_join(home, *directory)))
			list_push(&directories, path_join(home, *directory));
	return directories;
}

const char *program_find_in(struct strings directories, const char *name)
{
	struct stat status;

	list_each (directory, directories) {
		const char *path = path_join(*directory, name);

		if (access(path, X_OK) == 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode))
			return path;
	}
	errno = ENOENT;
	return NULL;
}

const char *program_find(const char *name)
{
	const char *path = program_find_in(trusted_directories(), name);

	if (!path)
		return fail_null("the program %s is not installed in a system directory; install it, or link it into "
				 "/usr/local/bin (PATH is not searched, since a sandbox may have written there)",
				 name);
	return path;
}

bool program_is_installed(const char *name)
{
	return program_find_in(trusted_directories(), name) != NULL;
}

struct strings program_environment(struct strings env)
{
	struct strings safe = strings_of(arena_printf("PATH=%s", strings_join(trusted_directories(), ":")));

	list_each (entry, env)
		if (!text_after(*entry, "PATH="))
			list_push(&safe, *entry);
	return safe;
}

int program_exec(struct strings args)
{
	const struct strings env = program_environment(strings_from((const char *const *)environ));

	const char *path = program_find(args.items[0]);
	if (!path)
		return -1;
	execve(path, (char *const *)args.items, (char *const *)env.items);
	return fail_errno("run %s", path);
}

int program_exit_code(int wait_status)
{
	return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

int program_detach(const int *kept, size_t count)
{
	sigset_t all;

	sigfillset(&all);
	if (sigprocmask(SIG_SETMASK, &all, NULL) < 0 || setsid() < 0 || chdir("/") < 0)
		return -1;
	return descriptors_close_from(STDIN_FILENO, kept, count);
}

int memory_file(struct bytes content)
{
	cleanup_fd int fd = memfd_create("stdio", MFD_CLOEXEC);

	if (fd < 0 || fd_write_all(fd, content.data, content.size) < 0 || lseek(fd, 0, SEEK_SET) < 0)
		return -1;
	return take_fd(&fd);
}

pid_t program_start(const struct program *program, const int stdio[3])
{
	static const char *const no_env[] = { NULL };
	struct strings args = program->args.count ? program->args : strings_of(program->path);
	posix_spawn_file_actions_t files;
	posix_spawnattr_t attributes;
	sigset_t none, all;
	pid_t pid = -1;

	const bool by_name = !strchr(program->path, '/');
	const struct strings env = by_name ? program_environment(program->env) : program->env;
	const char *path = by_name ? program_find(program->path) : program->path;
	if (!path)
		return -1;

	sigemptyset(&none);
	sigfillset(&all);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
						      (program->own_session ? POSIX_SPAWN_SETSID : 0));

	posix_spawn_file_actions_init(&files);
	for (int fd = 0; fd < 3; fd++)
		posix_spawn_file_actions_adddup2(&files, stdio[fd], fd);
	if (!program->inherits)
		posix_spawn_file_actions_addclosefrom_np(&files, 3);
	if (program->directory)
		posix_spawn_file_actions_addchdir_np(&files, program->directory);

	int error = posix_spawn(&pid, path, &files, &attributes, (char *const *)args.items,
				(char *const *)(env.count ? env.items : no_env));
	posix_spawn_file_actions_destroy(&files);
	errno = error;
	if (error)
		return fail_errno("run %s", program->path);
	return pid;
}

bool program_ends_within(int pidfd, int seconds)
{
	struct pollfd end = { .fd = pidfd, .events = POLLIN };

	return pidfd >= 0 && TEMP_FAILURE_RETRY(ppoll(&end, 1, &(struct timespec){ .tv_sec = seconds }, NULL)) == 1;
}

/* The start of what a program has printed, as the end of a one-line message. */
static const char *quote(int fd)
{
	char *text = arena_alloc(QUOTED_MAX + 1);

	if (pread(fd, text, QUOTED_MAX, 0) <= 0)
		return "";
	return arena_printf(": %s", strings_join(strings_split(text, "\r\n"), "; "));
}

/* The streams are files in memory, not pipes, so that neither the program nor a daemon that it leaves can block us. */
int program_run(const struct program *program, struct bytes *output)
{
	int status;

	cleanup_fd int in = memory_file(program->input);
	cleanup_fd int out = memory_file((struct bytes){ 0 });
	cleanup_fd int err = memory_file((struct bytes){ 0 });
	if (in < 0 || out < 0 || err < 0)
		return fail_errno("run %s", program->path);

	pid_t pid = program_start(program, (int[]){ in, output ? out : err, err });
	if (pid < 0)
		return -1;

	cleanup_fd int pidfd = program->timeout > 0 ? pidfd_open(pid, 0) : -1;
	bool late = program->timeout > 0 && !program_ends_within(pidfd, program->timeout);
	if (late)
		kill(pid, SIGKILL);
	if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
		return fail_errno("wait for %s", program->path);

	if (late) {
		fail_record("%s did not finish within %d s", program->path, program->timeout);
		return PROGRAM_TIMED_OUT;
	}
	errno = ECANCELED; /* The program's failure must not pass for an earlier error of a system call. */
	if (status != 0)
		return fail("%s failed with exit status %d%s", program->path, program_exit_code(status), quote(err));

	if (!output)
		return 0;
	if (lseek(out, 0, SEEK_SET) < 0)
		return fail_errno("read the output of %s", program->path);
	return fd_read_all(out, program->path, program->output_max ?: OUTPUT_MAX, output);
}
