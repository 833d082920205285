/* Which of the guarded trees holds a host path. One may lie in another. */
#pragma once

#include "libocispec/guards.h"

/* The innermost, or NULL. */
const char *guarded_tree_of(const struct oci_guards *guards, const char *path);
const char *guarded_project_of(const struct oci_guards *guards, const char *path);

/* Whether the path lies in any tree that the sandbox can write. */
bool guarded_is_writable(const struct oci_guards *guards, const char *path);

/* Whether there is any such tree. */
bool guarded_any_writable(const struct oci_guards *guards);
