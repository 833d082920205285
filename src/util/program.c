#include "util/program.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/wait.h>

#include "util/arena.h"
#include "util/cleanup.h"
#include "util/descriptors.h"
#include "util/path.h"
#include "util/text.h"

enum {
	OUTPUT_MAX = 16 << 20,
	QUOTED_MAX = 400,
};

bool program_is_installed(const char *name)
{
	const char *path = getenv("PATH");
	struct strings directories = strings_split(path ? path : "", ":");

	list_each (directory, directories)
		if (access(path_join(*directory, name), X_OK) == 0)
			return true;
	return false;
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

	int error = posix_spawnp(&pid, program->path, &files, &attributes, (char *const *)args.items,
				 (char *const *)(program->env.count ? program->env.items : no_env));
	posix_spawn_file_actions_destroy(&files);
	errno = error;
	return error ? -1 : pid;
}

static bool ends_within(pid_t pid, int seconds)
{
	cleanup_fd int pidfd = pidfd_open(pid, 0);
	struct pollfd end = { .fd = pidfd, .events = POLLIN };

	return pidfd >= 0 && ppoll(&end, 1, &(struct timespec){ .tv_sec = seconds }, NULL) == 1;
}

static const char *quote(int fd)
{
	char *text = arena_alloc(QUOTED_MAX + 1);

	if (pread(fd, text, QUOTED_MAX, 0) <= 0)
		return "";
	return arena_printf(": %s", strings_join(strings_split(text, "\r\n"), "; "));
}

/* Files in place of pipes: neither side can block the other, nor can a daemon left behind block us. */
int program_run(const struct program *program, struct bytes *output)
{
	int status;

	cleanup_fd int in = memory_file(program->input);
	cleanup_fd int out = memory_file((struct bytes){ 0 });
	cleanup_fd int err = memory_file((struct bytes){ 0 });
	pid_t pid = in < 0 || out < 0 || err < 0 ? -1 : program_start(program, (int[]){ in, output ? out : err, err });
	if (pid < 0)
		return fail_errno("run %s", program->path);

	bool late = program->timeout > 0 && !ends_within(pid, program->timeout);
	if (late)
		kill(pid, SIGKILL);
	if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
		return fail_errno("wait for %s", program->path);

	errno = late ? ETIMEDOUT : ECANCELED;
	if (late)
		return fail("%s did not finish within %d s", program->path, program->timeout);
	if (status != 0)
		return fail("%s failed with exit status %d%s", program->path, program_exit_code(status), quote(err));

	if (output && lseek(out, 0, SEEK_SET) < 0)
		return fail_errno("read the output of %s", program->path);
	return output ? fd_read_all(out, program->path, program->output_max ?: OUTPUT_MAX, output) : 0;
}
