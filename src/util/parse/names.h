/* Tables from the names that a config uses to the kernel's numbers. Each ends with a zeroed row. */
#pragma once

#include "util/common.h"

struct name {
	const char *name;
	int value;
};

/* A row for a constant that the config spells as C does. */
#define NAME(constant)              \
	{                           \
#constant, constant \
	}

/* `field` names the config's field in the message about an unknown name. */
int names_find(const struct name *table, const char *field, const char *name, int *value);

/* The values of all `names`, or-ed together. */
int names_find_flags(const struct name *table, const char *field, struct strings names, int *flags);

struct strings names_list(const struct name *table);
