/* The host's mount table, read once. */
#pragma once

#include "util/list.h"

/* What the host has mounted below `path`. */
struct strings host_mounts_below(const char *path);

/*
 * A bind mount gives a file a second name, which no link betrays. If the real path `path` is the top of a mount: where
 * the host's other mounts would show the same file.
 */
struct strings host_mounts_aliases(const char *path);
