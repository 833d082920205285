/* The keys `ro` and `rw` also permit an engine to ask for a path that would be refused. */
#pragma once

#include "policy/rules.h"

/* Whether one of them lists `path`, or a directory that it lies in, with enough access. */
bool listed_covers(const struct policy *policy, const char *real_path, bool writable);

/* Refuses a path that exposes something sensitive and is not listed. */
int listed_or_harmless(struct plan *plan, const struct host_path *path, bool writable);
