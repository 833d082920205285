/* The parsers that the key table names. A failure says what was expected; no limit parses as 0. */
#pragma once

#include "policy/settings.h"

int value_size(struct setting *value);     /* 512M, 1.5G, 2GiB: in bytes */
int value_cpus(struct setting *value);     /* 1.5: in millicpus */
int value_count(struct setting *value);    /* 512 */
int value_duration(struct setting *value); /* 30, 30s, 90m, 1h30m, 2d: in seconds */

/* Of a profile or a sandbox: safe as a file's name. */
int value_name(struct setting *value);

/* NAME or NAME=VALUE. */
int value_variable(struct setting *value);

/* In either case, with or without CAP_. Respelled as config.json has it. */
int value_capability(struct setting *value);

/* As a line of .gitignore. */
int value_glob(struct setting *value);
