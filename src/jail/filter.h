/* Takes the harmless part of a tool's settings. It works on text alone, and that text may be hostile. */
#pragma once

#include "util/list.h"

/* What stands in the place of a token in the path of a URL. */
#define FILTER_PLACEHOLDER "TOKEN"

struct filter {
	struct strings keys; /* globs, as in tools.h; the first that matches decides */
	bool open_network;
	struct strings values; /* receives each value that was kept */
};

/* Each returns a file of its format with only the listed keys and no comments, or "" if nothing is left. */
typedef const char *filter_format(struct filter *filter, const char *text);
filter_format filter_ini, filter_toml, filter_xml;

/* Returns the glob in one entry of `keys`, or NULL if the entry does not apply with this network. */
const char *filter_glob(const char *entry, bool open_network);

/*
 * Keeps one value, and returns it without logins. Each URL loses its user, password and query, and a part of its path
 * that looks random is replaced.
 */
const char *filter_value(struct filter *filter, const char *key, const char *value);
