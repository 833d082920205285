/* A write to the jail's home succeeds, and is gone at exit. That must not pass unnoticed. */
#pragma once

#include <time.h>

#include "jail/jail.h"

/* Warns, in one line, of what was written to those mounts since `start`. Caches and histories do not count. */
void dropped_report(const struct jail *jail, struct watched_mounts watched, struct timespec start);
