#include "sandbox/engine_user.h"

#include <grp.h>
#include <sys/prctl.h>

#include "util/child.h"

struct call {
	const struct oci_engine_user *user;
	int (*function)(void *context);
	void *context;
};

static int call_as_user(void *argument)
{
	const struct call *call = argument;
	const uint32_t uid = call->user->uid, gid = call->user->gid;

	/* Only a dumpable process can write its own id maps, as reading held changes takes. */
	if (setgroups(0, NULL) < 0 || setresgid(gid, gid, gid) < 0 || setresuid(uid, uid, uid) < 0 ||
	    prctl(PR_SET_DUMPABLE, 1) < 0)
		return fail_errno("become user %u:%u", uid, gid);
	return call->function(call->context);
}

int engine_user_call(const struct oci_config *config, int (*function)(void *context), void *context)
{
	const struct oci_engine_user *user = &config->sandbox.engine_user;

	if (!user->directory)
		return function(context);
	return child_call("the process that works as the project's owner", call_as_user,
			  &(struct call){ user, function, context });
}
