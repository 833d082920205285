/*
 * src/util holds one primitive for each job that several subsystems share, and knows nothing of containers. Three
 * habits run through it. Memory comes from one arena (arena.h). Whatever a sandbox could have written is hostile: a
 * file (untrusted.h), a program on PATH (program.h), or text on its way to a terminal (text.h). And there is one
 * failure convention (fail.h).
 *
 * This header brings in what nearly every file uses, so that a file's own includes show only what is special to it.
 */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/types.h>
#include <unistd.h>

#include "util/arena.h"
#include "util/bytes.h"
#include "util/cleanup.h"
#include "util/fail.h"
#include "util/file.h"
#include "util/list.h"
#include "util/path.h"
#include "util/text.h"
