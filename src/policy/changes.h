/* The list of what a policy changed, for explain, dry runs and the audit log. */
#pragma once

#include "util/fail.h"
#include "util/list.h"

struct policy_change {
	const char *key;   /* the policy key or rule behind it */
	const char *layer; /* who asked: a profile, a file, a flag, an annotation */
	const char *what;
};
struct policy_changes LIST(struct policy_change);

void changes_add(struct policy_changes *changes, const char *key, const char *layer, const char *format, ...)
	PRINTF_LIKE(4);
