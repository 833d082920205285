/* The parsers that the key table names. A failure says what was expected; no limit parses as 0. */
#pragma once

#include "policy/settings.h"

int value_size(struct setting *value);     /* 512M, 1.5G, 2GiB: in bytes */
int value_cpus(struct setting *value);     /* 1.5: in millicpus */
int value_count(struct setting *value);    /* 512 */
int value_duration(struct setting *value); /* 30, 30s, 90m, 1h30m, 2d: in seconds */

/* The name of a profile or a sandbox, which is safe as the name of a file. */
int value_name(struct setting *value);

/* NAME or NAME=VALUE. */
int value_variable(struct setting *value);

/* A capability in upper or lower case, with or without CAP_. The text becomes CAP_NAME, as in config.json. */
int value_capability(struct setting *value);

/* A pattern with the syntax of a line in .gitignore. */
int value_glob(struct setting *value);

/* REMOTE or REMOTE:GLOB. */
int value_git_push(struct setting *value);

/* Makes a path absolute and clean. It may start with ~, or be relative to `directory` unless that is NULL. */
int value_make_absolute(const char *directory, const char **text);
