#include "jail/diagnosis.h"

#include <fcntl.h>
#include <unistd.h>

#include "util/arena.h"
#include "util/file.h"
#include "util/text.h"

#define APPARMOR_PROFILE "/etc/apparmor.d/" PACKAGE_NAME

static bool says(const char *path, const char *start)
{
	struct bytes text;

	return file_read(AT_FDCWD, path, 4096, &text) == 0 && text_after(text.data, start);
}

/* Ubuntu lets a program with no profile create a user namespace, and then denies it every capability there. */
static bool is_restricted_by_apparmor(void)
{
	return geteuid() != 0 && says("/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1") &&
	       !says("/proc/self/attr/current", PACKAGE_NAME);
}

int diagnose_denial(void)
{
	const char *cause = arena_strdup(fail_message());

	if (is_restricted_by_apparmor())
		return fail("AppArmor lets only programs with a profile use user namespaces; load ours with: "
			    "sudo install -m 644 " PKGDATADIR "/apparmor/" PACKAGE_NAME " " APPARMOR_PROFILE
			    " && sudo apparmor_parser -r " APPARMOR_PROFILE);
	if (text_after(cause, "mount /proc:"))
		return fail("the kernel gives no new /proc where part of the old one is covered, as it is in a "
			    "container or another jail; run this outside, or unmask /proc there");
	return fail("%s", cause);
}
