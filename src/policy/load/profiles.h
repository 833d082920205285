/* A profile's name stands for built-in settings and files, and for those of the profiles that it extends. */
#pragma once

#include "policy/host/kept.h"
#include "policy/load/preset.h"

struct layers LIST(struct layer);

/* In each list a base comes before what extends it. */
struct profile {
	struct layers built_in, files;
	const char *lockdown; /* the name of lockdown's layer, if the profile is or extends lockdown */
	struct preset preset; /* of the first profile in the chain whose name is also a preset's */
};

/* What every profile starts from. */
struct policy profile_defaults(const char *name);

int profile_load(struct profile *profile, const char *name);

/* The names that --profile takes: those that are built in, those with a file, and the presets. */
struct strings profile_names(void);
