#include "project/review/owner.h"

#include <sched.h>
#include <unistd.h>

#include "linux/procfs.h"
#include "util/arena.h"
#include "util/child.h"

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

struct call {
	int (*function)(void *context);
	void *context;
};

static int call_as_owner(void *argument)
{
	const struct call *call = argument;

	owner_override_modes();
	return call->function(call->context);
}

int owner_call(int (*function)(void *context), void *context)
{
	if (geteuid() == 0)
		return function(context);
	return child_call("the process that reads the sandbox's changes", call_as_owner,
			  &(struct call){ function, context });
}
