/* The flags that come before a command's name. */
#pragma once

#include "cgroup/cgroup.h"
#include "cli/flags.h"
#include "cli/log.h"

struct globals {
	const char *root; /* the absolute path of the directory with the containers' states */
	struct log_options log;
	enum cgroup_driver cgroup_driver;
	bool version;

	const char *profile;
	bool profile_is_flag;
	struct json_map policy; /* policy keys given as flags, in order */
};

extern const struct flags global_flags;

/* --profile, and a flag for each policy key. These flags also fill a struct globals. */
struct flags policy_flags(void);

/* Fills in what no flag gave. `program` is the name that we were called by, which may select a profile. */
int globals_complete(struct globals *globals, const char *program);
