/* A write to the jail's home succeeds, and is gone at exit. That must not pass unnoticed. */
#pragma once

#include "jail/jail.h"

/* Warns, in one line, of what was written to those mounts. Caches and histories do not count. */
void dropped_report(const struct jail *jail, struct watched_mounts watched);
