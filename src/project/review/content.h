/* What is in files. A hole costs nothing here, since a sandbox can make a terabyte of them in no time. */
#pragma once

#include <stdbool.h>

/* For `name` in two directories: two regular files of one size, or two links. False if one cannot be read. */
bool content_is_equal(int first, int second, const char *name);

/* Between two open files, of which `to` is empty. Leaves the message to the caller. */
int content_copy(int from, int to);
