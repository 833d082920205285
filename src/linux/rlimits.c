#include "linux/rlimits.h"

#include <sys/resource.h>

#include "util/fail.h"
#include "util/names.h"

static const struct name resources[] = {
	NAME(RLIMIT_AS),
	NAME(RLIMIT_CORE),
	NAME(RLIMIT_CPU),
	NAME(RLIMIT_DATA),
	NAME(RLIMIT_FSIZE),
	NAME(RLIMIT_LOCKS),
	NAME(RLIMIT_MEMLOCK),
	NAME(RLIMIT_MSGQUEUE),
	NAME(RLIMIT_NICE),
	NAME(RLIMIT_NOFILE),
	NAME(RLIMIT_NPROC),
	NAME(RLIMIT_RSS),
	NAME(RLIMIT_RTPRIO),
	NAME(RLIMIT_RTTIME),
	NAME(RLIMIT_SIGPENDING),
	NAME(RLIMIT_STACK),
	{ 0 },
};

int rlimits_check(const struct oci_process *process)
{
	unsigned seen = 0;
	int resource;

	list_each (limit, process->rlimits) {
		if (names_find(resources, "process.rlimits", limit->type, &resource) < 0)
			return -1;
		if (seen & 1U << resource)
			return fail("process.rlimits: %s is listed twice", limit->type);
		if (limit->soft > limit->hard)
			return fail("process.rlimits: the soft limit of %s is above the hard one", limit->type);
		seen |= 1U << resource;
	}
	return 0;
}

static int set_limits(const struct oci_process *process, bool only_lift)
{
	list_each (limit, process->rlimits) {
		struct rlimit value = { limit->soft, limit->hard };
		int resource;

		if (names_find(resources, "process.rlimits", limit->type, &resource) < 0)
			return -1;
		if (only_lift && getrlimit((unsigned)resource, &value) == 0 && value.rlim_max >= limit->hard)
			continue;

		value.rlim_max = limit->hard;
		if (setrlimit((unsigned)resource, &value) < 0)
			return fail_errno("set %s", limit->type);
	}
	return 0;
}

int rlimits_make_room(const struct oci_process *process)
{
	return set_limits(process, true);
}

int rlimits_apply(const struct oci_process *process)
{
	return set_limits(process, false);
}
