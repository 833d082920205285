/* A bind mount gives a file a second name, which no link betrays. */
#pragma once

#include "util/list.h"

/* If the real path `path` is the top of a mount: where the host's other mounts would show the same file. */
struct strings aliases_of(const char *path);
