/*
 * Git runs programs that a repository's own files name, and a sandbox can write those files. So this directory reads
 * git's formats itself, and never runs git. Any input may be hostile: the cost is at most n log n, and what git would
 * refuse is refused. The parser must see every setting that git sees, since one that it missed would reach the host.
 *
 * This header reads and writes configuration files. Includes are not followed.
 */
#pragma once

#include "util/file.h"

enum {
	GIT_CONFIG_SIZE_MAX = 16 << 20
};

struct git_setting {
	const char *section, *name;      /* in lower case */
	const char *subsection;          /* or NULL */
	const char *value;               /* NULL for a bare name, which means true */
	size_t start, end;               /* in the text: from the name to past the end of the line */
	size_t header_start, header_end; /* in the text: the section's header, with its brackets */
};
struct git_settings LIST(struct git_setting);

/* Fails for all that git refuses, and for a NUL, a setting outside any section, or over 131,072 settings. */
int git_config_parse(struct bytes text, struct git_settings *settings);

/* The last value of a key, or NULL. */
const char *git_config_value(struct git_settings settings, const char *section, const char *subsection,
			     const char *name);

/* The key as "git config --list" prints it. */
const char *git_setting_key(const struct git_setting *setting);

/* Whether the key matches a pattern in lower case, such as "core.bare", "remote.*.url" or "pager.*". */
bool git_setting_is(const struct git_setting *setting, const char *pattern);

/* Reads the value as one of git's booleans. */
bool git_setting_is_true(const struct git_setting *setting);

/* Whether the key is include.path or includeIf.CONDITION.path. */
bool git_setting_is_include(const struct git_setting *setting);

/* Comparisons for sorting settings: by section and subsection, by the whole key, by key and value, and by position in
 * the text. */
typedef int git_order(const void *a, const void *b);
git_order git_setting_compare_sections, git_setting_compare_keys, git_setting_compare, git_setting_compare_starts;

/* Returns a sorted copy. */
struct git_settings git_settings_sorted(struct git_settings settings, git_order *order);

/* Returns a setting that equals `wanted` in the order by which the list is sorted, or NULL. */
const struct git_setting *git_settings_find(struct git_settings sorted, const struct git_setting *wanted,
					    git_order *order);

/* The line for one setting, without a header. */
const char *git_setting_spell(const struct git_setting *setting);

/* The lines for these settings, with their headers. */
char *git_config_spell(struct git_settings settings);

/* Returns `text` and then `lines`. An unfinished last line of `text` is ended first. */
const char *git_config_append(const char *text, const char *lines);

/* The files that git may run or obey because of a configuration. The paths are as they are written there. */
struct git_named_files {
	struct strings hook_directories;
	struct strings programs; /* each word of a command that looks like the path of a file */
	struct strings includes;
};

struct git_named_files git_config_named_files(struct git_settings settings);
