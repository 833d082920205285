/* Git's configuration files, read without running git, which would obey them. */
#pragma once

#include "util/list.h"

struct git_setting {
	const char *section; /* lower case, then any ".subsection" as written */
	const char *name;    /* lower case */
	const char *value;   /* "true" if it has none */
};
struct git_settings LIST(struct git_setting);

/* In the order written. What git would reject gives no failure, only odd settings or none. */
struct git_settings git_config_parse(const char *text);

/* Text that parses to the same settings. */
char *git_config_format(struct git_settings settings);
