/*
 * Many programs save a file by writing a temporary one beside it and renaming that, as "sed -i .env" does. No name
 * tells what such a file will become. So in a directory that has guarded files, a file that the host has only just
 * made must settle before the sandbox may touch it. A request for it waits, and usually finds it gone.
 */
#pragma once

#include "project/view/place.h"

/*
 * Returns 0 if the sandbox may go ahead, and else fails with EINPROGRESS. Reading waits beside masked files and git's
 * configuration, and changing waits beside protected ones too.
 */
int fresh_check(const struct place *place, bool changes);
