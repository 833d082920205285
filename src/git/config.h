/*
 * Git's configuration files, read as git reads them but without git, which would obey them. Includes are not followed.
 */
#pragma once

#include "util/file.h"

enum {
	GIT_CONFIG_SIZE_MAX = 1 << 20,
	GIT_CONFIG_HEADER_MAX = 512,
};

struct git_setting {
	const char *section, *name; /* in lower case */
	const char *subsection;     /* or NULL */
	const char *value;          /* NULL for a bare name, which means true */
	size_t start, end;          /* the bytes that spell the name and the value, and end their line */
};
struct git_settings LIST(struct git_setting);

/* Fails, naming the line, for all that git refuses, and for a NUL, a long header, or a setting outside any. */
int git_config_parse(struct bytes text, struct git_settings *settings);

/* The last value of a key, or NULL. */
const char *git_config_value(struct git_settings settings, const char *section, const char *subsection,
			     const char *name);

/* As "git config" spells it. */
const char *git_setting_key(const struct git_setting *setting);

/* Whether it is include.path or includeIf.CONDITION.path. */
bool git_setting_is_include(const struct git_setting *setting);

/* An order in which only settings with the same key and value are equal, for qsort and bsearch. */
int git_setting_compare(const void *a, const void *b);

/* Whole lines that give these settings. */
char *git_config_spell(struct git_settings settings);

/* `text` and then `lines`, which an unfinished last line of it cannot swallow. */
const char *git_config_append(const char *text, const char *lines);
