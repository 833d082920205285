#include "project/review/owner.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "linux/procfs.h"
#include "util/arena.h"

void owner_override_modes(void)
{
	const char *uids = arena_printf("%u %u 1", geteuid(), geteuid());
	const char *gids = arena_printf("%u %u 1", getegid(), getegid());

	if (geteuid() == 0 || unshare(CLONE_NEWUSER) < 0)
		return;
	if (procfs_write("self/setgroups", "deny") < 0 || procfs_write("self/uid_map", uids) < 0 ||
	    procfs_write("self/gid_map", gids) < 0)
		warning("%s", fail_message());
}

struct outcome {
	int result;
	char message[FAIL_MESSAGE_MAX];
};

int owner_call(int (*function)(void *context), void *context)
{
	if (geteuid() == 0)
		return function(context);

	struct outcome *shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (shared == MAP_FAILED)
		return fail_errno("share memory with a child");
	*shared = (struct outcome){ -1, "the process that reads the sandbox's changes did not finish" };

	pid_t child = fork();
	if (child == 0) {
		owner_override_modes();
		shared->result = function(context);
		snprintf(shared->message, sizeof(shared->message), "%s", fail_message());
		_exit(EXIT_SUCCESS);
	}
	if (child > 0)
		TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));

	int result = shared->result < 0 ? fail("%s", shared->message) : shared->result;
	munmap(shared, sizeof(*shared));
	return result;
}
