/*
 * The server's side of the ledger (project/review/ledger.h): how each real file stood when a sandbox first changed
 * its path in the upper directory. Several servers append to one ledger, and each reads what the others have added.
 */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

int bases_open(void);

/* `real` has a mode of 0 if there is no real file. `was_read` says that the sandbox has read this very version. */
int bases_record(const char *path, const struct stat *real, bool was_read);

/* Whether the user has changed, created or deleted the real file since its base was recorded. */
bool bases_real_has_changed(const char *path, const struct stat *real);
