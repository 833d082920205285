/*
 * Explains what a policy does with a path or a host: the outcome, the layer that decided it, and what would change it.
 * The same code answers outside a sandbox and inside, where it is a program with no privilege that only reads the file
 * in /run/sandbox. It never looks at the content of a file, and inside it learns nothing about the host.
 */
#pragma once

#include "libocispec/info.h"

/* Reads the policy of the sandbox that we run in. Returns 1, or 0 outside a sandbox, or -1. */
int why_load_own(struct oci_info_file *policy);

/* Prints the answer for a path, a URL or HOST[:PORT]. */
int why_print(const struct oci_info_file *policy, const char *subject, bool inside);
