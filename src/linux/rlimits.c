#include "linux/rlimits.h"

#include <sys/param.h>
#include <sys/resource.h>

#include "util/parse/names.h"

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

/*
 * Podman asks for 2^20 or more open files and processes by default, to mean "as many as possible". It does so even
 * where root may not raise a limit, as on a host that is itself a container.
 */
static bool asks_for_maximum(int resource, const struct oci_rlimit *limit)
{
	return (resource == RLIMIT_NOFILE || resource == RLIMIT_NPROC) && limit->hard >= 1 << 20;
}

static int set_limit(const struct oci_rlimit *limit, bool only_raise)
{
	struct rlimit current;
	int resource;

	if (names_find(resources, "process.rlimits", limit->type, &resource) < 0)
		return -1;
	if (getrlimit((unsigned)resource, &current) < 0)
		return fail_errno("read %s", limit->type);
	if (only_raise && limit->hard <= current.rlim_max)
		return 0;

	struct rlimit wanted = { only_raise ? current.rlim_cur : limit->soft, limit->hard };
	if (setrlimit((unsigned)resource, &wanted) == 0)
		return 0;
	if (errno != EPERM || limit->hard <= current.rlim_max)
		return fail_errno("set %s", limit->type);
	if (!asks_for_maximum(resource, limit))
		return fail_errno("raise %s above this host's hard limit of %ju (ask for less with --ulimit)",
				  limit->type, (uintmax_t)current.rlim_max);

	wanted = (struct rlimit){ MIN(wanted.rlim_cur, current.rlim_max), current.rlim_max };
	if (setrlimit((unsigned)resource, &wanted) < 0)
		return fail_errno("set %s", limit->type);
	return 0;
}

int rlimits_make_room(const struct oci_process *process)
{
	list_each (limit, process->rlimits)
		if (set_limit(limit, true) < 0)
			return -1;
	return 0;
}

int rlimits_apply(const struct oci_process *process)
{
	list_each (limit, process->rlimits)
		if (set_limit(limit, false) < 0)
			return -1;
	return 0;
}
