/* The directory of audit logs: their names, and how many are kept. */
#pragma once

#include "util/common.h"

enum {
	AUDIT_LOGS_KEPT = 2000,

	/* Large logs have a budget of their own, so that they never push out small ones. */
	AUDIT_LARGE_LOG = 64 << 10,
	AUDIT_LARGE_LOGS_BYTES = 256 << 20,
};

/* Opens a run's log for appending, and creates it if need be. `created` is a clock_timestamp. */
int audit_files_open(const char *directory, const char *created, const char *id);

/* Whether `name` is the log of a sandbox whose id starts with `prefix`. */
bool audit_files_match(const char *name, const char *prefix);

/* Lists the logs that audit_files_match accepts, oldest first. */
int audit_files_list(int directory, const char *prefix, struct strings *names);

/* Whether the end of this log is a good time to prune: always if it is large, and else now and then. */
bool audit_files_prune_due(int log);

/* Removes the oldest logs beyond the limits, but none of a sandbox that may still run. */
int audit_files_prune(const char *directory);
