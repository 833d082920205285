/*
 * What a jail takes from the host for each development tool. The tables are built from tools.txt, where a line is
 * "KIND SUBJECT... = DETAIL...". They are allowlists, since tools keep their tokens beside their settings.
 *
 * A path starts with "/", with "~/" for the home, or with "^/" for each directory between the project and the home.
 * A variable or a key may be a glob. With "open:" before it, it passes only on an open network, and with "!" never.
 * Whatever passes loses the logins in its URLs, and if it names certificates, those are shown.
 */
#pragma once

#include "util/list.h"

struct tool_line {
	struct strings subjects, details;
};

struct tool_lines {
	const struct tool_line *items;
	size_t count;
};

/* VARIABLE...: these are passed. */
extern const struct tool_lines tools_variables;

/* VARIABLE...: each names a program, or an installation, which is shown. */
extern const struct tool_lines tools_programs, tools_installations;

/* PATH VARIABLE...: on the host, one of the variables may have moved the path. Inside, it is in its usual place. */
extern const struct tool_lines tools_moved;

/* FILE... = KEY...: the jail gets a copy of each file with only those keys. A nested key's names are joined by dots. */
extern const struct tool_lines tools_ini, tools_toml, tools_xml;

/* PATH...: these hold no secret, and are shown whole. $VARIABLE stands for the path that it holds. */
extern const struct tool_lines tools_shown;

/* DIRECTORY: it has a link to each project that the user trusts. Only the links for this project are passed. */
extern const struct tool_lines tools_trusted;

/* DIRECTORY...: the links in these directories of the system are followed. */
extern const struct tool_lines tools_linked;

/* FILE...: the files that these name in "Include" lines must seem to be the user's own. */
extern const struct tool_lines tools_includes;

/* DIRECTORY = PATH...: the paths are shown if PATH leads to that directory or into it. */
extern const struct tool_lines tools_companions;

/*
 * NAME... = PART...: of an installation that has all the names, the parts are shown. A "+" stands for the usual parts,
 * and a part with a slash holds certificates.
 */
extern const struct tool_lines tools_layout;

/* DIRECTORY = FILE...: it is kept between runs, if the host has it too or the project has one of the files. */
extern const struct tool_lines tools_cache;

/* GLOB...: caches, histories and the like. Their loss at the exit is not reported. */
extern const struct tool_lines tools_quiet;
