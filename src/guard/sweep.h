/*
 * After a sandbox has ended: whatever the host would execute or trust, and the baseline does not vouch for,
 * is set aside. The tree is hostile. No link in it is followed, no FIFO opened, and no mode or depth hides
 * anything.
 */
#pragma once

#include "guard/baseline.h"

struct sweep_action {
	const char *path;
	const char *kept; /* where it is now */
	const char *reason;
};

struct sweep {
	const struct baseline *baseline;
	const char *directory; /* for what is set aside */

	struct LIST(struct sweep_action) actions;
	const char *failure; /* the first */
};

/* Set the first two members. It goes on after a failure, so the actions count even then. */
int sweep_project(struct sweep *sweep);
