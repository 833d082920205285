#include "util/executables.h"

#include "util/common.h"

const char *executable_beside_self(const char *name)
{
	const char *self = path_real("/proc/self/exe");
	if (!self)
		return NULL;

	/* A link back to the running executable would make it hand over to itself for ever. */
	const char *other = path_real(path_join(path_parent(self), name));
	if (!other || streq(other, self))
		return fail_null("the executable %s is missing from %s; install " RUNTIME_NAME " and " TOOL_NAME
				 " together",
				 name, path_parent(self));
	return other;
}
