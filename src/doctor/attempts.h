/* The walls of a default sandbox, each with an attempt to get through it. */
#pragma once

#include "doctor/trial.h"

#define WALL_PROJECT "project" /* the one that must give way */
#define WALL_NETWORK "network"

struct wall {
	const char *name, *promise;
	bool (*gets_through)(const struct trial_orders *orders);
};

struct walls {
	const struct wall *items;
	size_t count;
};
extern const struct walls walls;
