/* Copying and comparing files. A hole costs nothing here, since a sandbox can make a terabyte of holes in no time. */
#pragma once

#include "util/common.h"

/* Copies between two open files, of which `to` is empty. Leaves the message to the caller. */
int copy_content(int from, int to);

/* Copies all that the directory `from` holds into `to`, with owners, modes and times. No link is followed. */
int copy_tree(int from, int to);

/* Whether two open files hold the same bytes. False if either cannot be read. */
bool copy_is_equal(int first, int second);

/* Whether `second` begins with all the bytes of `first`, as a file does with a copy of it that was cut short. */
bool copy_is_prefix(int first, int second);
