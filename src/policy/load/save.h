/* Adds to a project's policy file, and leaves the rest of its text as it is, comments too. */
#pragma once

#include "util/list.h"

/* Returns the text of a policy file with those of `values` that the list `key` lacks, or NULL. */
const char *policy_text_add(const char *text, const char *key, struct strings values);

/*
 * The same for the file of `project`, which is a real path. The new file is trusted if the old one was, or if there
 * was none, since the user has then seen all that it says.
 */
int project_file_add(const char *project, const char *key, struct strings values, bool *trusted);
