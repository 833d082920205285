/* A profile's name stands for built-in settings and files, and for those of the profiles that it extends. */
#pragma once

#include "policy/load/preset.h"

#define PROFILE_DEFAULT "agent"
#define PROFILE_OFF "oci"
#define PROFILE_BARE "agent-runc-doctor" /* the defaults, without what files add to PROFILE_DEFAULT */

#define PROFILES_SYSTEM_PATH SYSCONFDIR "/" PACKAGE_NAME
#define PROFILES_PATH_IN_HOME ".config/" PACKAGE_NAME

struct layers LIST(struct layer);

/* In each list a base comes before what extends it. */
struct profile {
	struct layers built_in, files;
	const char *lockdown; /* the layer that is lockdown, if it is among them */
	struct preset preset; /* that of the first of their names that has one */
};

/* What every profile starts from. */
struct policy profile_defaults(const char *name);

int profile_load(struct profile *profile, const char *name);

/* The user's own counterpart of PROFILES_SYSTEM_PATH, or NULL without a home. */
const char *profiles_user_path(void);
