/*
 * The names that the sandbox has looked up. Each keeps one stand-in address for the gateway's whole life.
 * So a connection tells which name it is for, and the sandbox never chooses the address behind a name.
 */
#pragma once

#include "gateway/resolver.h"

struct name {
	struct host_name host;
	struct address stand_in;
	struct resolution resolution;
};

struct name_waiter {
	/* If `name` has no stand-in address, it is valid only during the call. */
	void (*done)(struct name_waiter *waiter, const struct name *name);
	struct name_waiter *next;
};

/* Calls the waiter once, maybe before it returns. The caller has checked that the name is allowed. */
void names_resolve(const struct host_name *host, struct name_waiter *waiter);

bool name_has_stand_in(const struct name *name);

/* Returns NULL if the address stands for no name. */
const struct name *names_find(struct address stand_in);
