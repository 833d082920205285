/* Changes settings in the text of a git configuration, and keeps its comments and layout. */
#pragma once

#include "git/config.h"

struct git_edit {
	const char *text;
	struct git_settings settings; /* as git_config_parse read them from the text */

	struct git_settings replacements; /* each has the `start` of the setting that it replaces */
	struct git_settings removals;
	struct git_settings additions; /* each goes at the end of its section; they are ordered by `start` */
};

/* Returns the new text. A header goes with the last setting below it. */
const char *git_edit_apply(const struct git_edit *edit);
