#include "container/command.h"

#include <search.h>

#include "linux/passwd.h"

#define DEFAULT_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

enum {
	EXIT_CANNOT_EXECUTE = 126,
	EXIT_NOT_FOUND = 127,
};

static int by_variable(const void *a, const void *b)
{
	return strncmp(a, b, strcspn(a, "=") + 1);
}

/* Engines mean the last of two entries for a variable, but programs read the first, so only the last is kept. */
static struct strings last_of_each(struct strings env)
{
	struct strings reversed = { 0 }, kept = { 0 };
	void *seen = NULL;

	for (size_t i = env.count; i-- > 0;) {
		const char *const *first = tsearch(env.items[i], &seen, by_variable);

		if (!first || *first == env.items[i])
			list_push(&reversed, env.items[i]);
	}
	for (size_t i = reversed.count; i-- > 0;)
		list_push(&kept, reversed.items[i]);
	return kept;
}

void command_prepare(struct command *command, const struct oci_process *process)
{
	struct strings env = process->env;

	if (text_empty(strings_value(env, "HOME"))) {
		cleanup_fd int root = open("/", O_PATH | O_CLOEXEC);
		const char *home = passwd_home(root, process->user.uid);

		list_push(&env, arena_printf("HOME=%s", home ? home : "/"));
	}
	environ = (char **)last_of_each(env).items;
	*command = (struct command){ .args = process->args };
}

static int check_executable(const char *path)
{
	struct stat status;

	if (stat(path, &status) < 0)
		return -1;
	errno = EACCES;
	if (!S_ISREG(status.st_mode) || !(status.st_mode & 0111))
		return -1;

	/* A seccomp filter may refuse faccessat itself. Then the exec will show whether the file can run. */
	if (faccessat(AT_FDCWD, path, X_OK, AT_EACCESS) < 0 && errno == EACCES)
		return -1;
	return 0;
}

int command_find(struct command *command)
{
	if (command->args.count == 0)
		return fail("process: is not set, so there is nothing to start");

	const char *name = command->args.items[0], *search = getenv("PATH");

	if (strchr(name, '/')) {
		command->path = name;
		return check_executable(name) < 0 ? fail_errno("exec: \"%s\"", name) : 0;
	}

	struct strings directories = strings_split(search ? search : DEFAULT_PATH, ":");
	list_each (directory, directories) {
		command->path = path_join(*directory, name);
		if (check_executable(command->path) == 0)
			return 0;
	}
	errno = ENOENT;
	return fail("exec: \"%s\": executable file not found in $PATH", name);
}

void command_execute(struct command *command)
{
	char *const *args = (char *const *)command->args.items;

	if (command->path || command_find(command) == 0) {
		if (command->fails_as_in_shell)
			execvp(command->path, args);
		else
			execv(command->path, args);
		fail_record_errno("exec %s%s", command->path,
				  errno == ENOENT ? ", whose #! line or program loader names a missing file" : "");
	}

	int shell_code = errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE;
	dprintf(STDERR_FILENO, "agent-runc: %s\n", text_printable(fail_message()));
	_exit(command->fails_as_in_shell ? shell_code : EXIT_FAILURE);
}
