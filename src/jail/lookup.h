/* Which of the host's files a command's name will mean inside. Paths are absolute, and may hold links. */
#pragma once

#include "jail/jail.h"

/* The PATH that the command gets. */
struct strings lookup_directories(const struct jail *jail);

/* NULL if it is not on that PATH. */
const char *lookup_command(const struct jail *jail, const char *name);

/* Whether it is a file that no sandbox with this policy can have put there. */
bool lookup_is_installed(const struct jail *jail, const char *name);
