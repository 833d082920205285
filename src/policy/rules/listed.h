/* The keys `ro` and `rw` also permit an engine to ask for a path that would be refused. */
#pragma once

#include "policy/rules/rules.h"

/* Refuses a path that exposes something sensitive and is not listed. */
int listed_or_harmless(struct plan *plan, const struct host_path *path, bool writable);
