/*
 * Package and compiler caches that outlive a run. Each project has its own, in caches/KEY of the state directory. They
 * are never the host's caches, and no other project's jail gets them, since a sandbox can put any code into a cache.
 * A running jail holds a shared lock on its project's directory, and whoever removes that takes the lock alone.
 */
#pragma once

#include "jail/jail.h"

/* Plans the mounts, and sets jail->caches if there are any. */
int caches_plan(struct jail *jail);

/* Creates the planned directories. Returns a descriptor that holds the lock. */
int caches_open(const struct jail *jail);

/* After the run, and with that lock released: empties the caches if they exceed the key cache-size. */
void caches_enforce_cap(const struct jail *jail);

/* Removes a project's caches, or with NULL those of all projects. Fails if a running jail uses them. */
int caches_clear(const char *project);
