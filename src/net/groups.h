/*
 * A group is a file of patterns, one a line, with # comments: SYSCONFDIR/agent-runc/groups/NAME, or else the one that
 * we ship in PKGDATADIR/groups.
 */
#pragma once

#include "util/list.h"

/* The names of all groups, in order. */
struct strings groups_list(void);

/* Adds the group's patterns to `patterns`, each in its canonical spelling. */
int groups_read(const char *group, struct strings *patterns);
