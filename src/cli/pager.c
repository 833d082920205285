#include "cli/pager.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/cleanup.h"
#include "util/fail.h"
#include "util/program.h"
#include "util/text.h"

static pid_t pager;

/* The shell must not take the terminal back while the pager is using it, so Ctrl-C is left to the pager. */
static void wait_for_pager(void)
{
	signal(SIGINT, SIG_IGN);
	fflush(stdout);
	close(STDOUT_FILENO);
	TEMP_FAILURE_RETRY(waitpid(pager, NULL, 0));
}

int pager_start(void)
{
	const char *command = getenv("PAGER");
	struct strings env = strings_from((const char *const *)environ);
	int ends[2];

	if (!isatty(STDOUT_FILENO))
		return 0;
	if (!command && program_is_installed("less"))
		command = "less";
	if (text_empty(command) || streq(command, "cat"))
		return 0;

	/* Less then ends at once if all fits on the screen, shows colours, and leaves the text there. */
	if (!getenv("LESS"))
		list_push(&env, "LESS=FRX");
	if (pipe2(ends, O_CLOEXEC) < 0)
		return fail_errno("make a pipe to the pager");

	cleanup_fd int from = ends[0];
	cleanup_fd int to = ends[1];
	const struct program shell = { .path = "sh", .args = strings_of("sh", "-c", command), .env = env };
	pager = program_start(&shell, (int[]){ from, STDOUT_FILENO, STDERR_FILENO });
	if (pager < 0)
		return -1;
	if (dup2(to, STDOUT_FILENO) < 0 || atexit(wait_for_pager) != 0)
		return fail_errno("lead the output to the pager");

	/* When the user quits the pager early, that is no failure to report. */
	signal(SIGPIPE, SIG_DFL);
	return 0;
}
