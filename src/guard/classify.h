/* Which files of a project are guarded, going by their paths alone. Paths are relative to the project. */
#pragma once

#include "libocispec/guards.h"
#include "project/glob.h"

struct classifier {
	struct globs secrets, templates, trusted, dependencies; /* built in */
	struct globs mask, unmask, protect, unprotect;

	uint64_t fingerprint; /* of all of them */
};

enum guard_class {
	GUARD_SECRET = 1 << 0,    /* to be masked unless git tracks it */
	GUARD_MASKED = 1 << 1,    /* by the policy's own word */
	GUARD_PROTECTED = 1 << 2, /* the host executes or trusts it */
	GUARD_EXEMPT = 1 << 3,    /* both unmasked and unprotected, so there is no need to look below it */
};

int classifier_init(struct classifier *classifier, const struct oci_guard_globs *globs);

/*
 * The guard_class bits of a path, which it may have from a directory above. What is in a git directory
 * depends on more than names: see git/dir.h.
 */
unsigned classify(const struct classifier *classifier, const char *path, bool directory);

/* Quick. Unless it is true, the path has no bit that its parent lacks. */
bool classifier_names(const struct classifier *classifier, const char *path, bool directory);
