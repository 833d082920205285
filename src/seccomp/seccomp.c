#include "seccomp/seccomp.h"

#include <linux/seccomp.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "seccomp/cache.h"
#include "seccomp/compile.h"
#include "util/fail.h"

static unsigned load_flags(const struct seccomp_profile *profile)
{
	/* The kernel refuses a way of waiting for a listener that is not there. */
	if (!profile->notifies)
		return profile->flags & ~(unsigned)SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;

	/* The result is then a descriptor, so TSYNC must not use it to name a thread. */
	return profile->flags | SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_TSYNC_ESRCH;
}

int seccomp_prepare(struct seccomp_filter *filter, const struct oci_config *config, int cache)
{
	const struct oci_sandbox *sandbox = &config->sandbox;
	const struct oci_seccomp *seccomp = config->linux.seccomp;
	const struct oci_seccomp permit_all = { .default_action = "SCMP_ACT_ALLOW",
						.architectures = seccomp_architecture_names() };
	struct seccomp_profile profile = { 0 };

	*filter = (struct seccomp_filter){ 0 };
	if (!seccomp && !sandbox->syscall_guard)
		return 0;

	if (seccomp_profile_read(&profile, seccomp ? seccomp : &permit_all) < 0)
		return -1;
	if (sandbox->syscall_guard && sandbox->nested)
		seccomp_guard_permit_nesting(&profile);
	filter->flags = load_flags(&profile);
	filter->notifies = profile.notifies;

	const struct guard_denials denials = seccomp_guard_denials(sandbox);
	const struct bytes key = seccomp_cache_key(&profile, denials);

	if (seccomp_cache_find(cache, key, &filter->program))
		return 0;
	if (seccomp_compile(&profile, denials, &filter->program) < 0)
		return fail_within("linux.seccomp");
	seccomp_cache_store(cache, key, filter->program);
	return 0;
}

int seccomp_install(const struct seccomp_filter *filter, int *listener)
{
	*listener = -1;
	if (filter->program.len == 0)
		return 0;

	long result = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, filter->flags, &filter->program);
	if (result < 0)
		return fail_errno("load the seccomp filter");
	if (filter->notifies)
		*listener = (int)result;
	else if (result > 0)
		return fail("load the seccomp filter: thread %ld cannot take it", result);
	return 0;
}
