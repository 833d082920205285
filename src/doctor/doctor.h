/*
 * "agent-runc doctor" tells whether this machine can enforce the defaults. It checks the kernel (host.c) and the
 * engines' files (engines.c), and tests each wall, that is, each thing that a sandbox promises to stop (walls.c). Its
 * worst fault would be a false "ok", so a check uses the real feature wherever it can, and each attempt is also made
 * outside the sandbox as a control. The attempts touch only temporary files and listeners of doctor's own (trial.h).
 */
#pragma once

#include "doctor/trial.h"
#include "util/fail.h"
#include "util/list.h"

enum verdict {
	VERDICT_OK,
	VERDICT_NOTE,   /* something beyond the defaults is missing, or the operator has changed them */
	VERDICT_FAILED, /* the defaults cannot be enforced */
};

struct finding {
	enum verdict verdict;
	const char *subject;
	const char *text; /* includes the remedy, unless the verdict is ok */
};
struct findings LIST(struct finding);

void findings_add(struct findings *findings, enum verdict verdict, const char *subject, const char *format, ...)
	PRINTF_LIKE(4);

struct diagnosis {
	struct findings host, engines, vm, walls;
};

/* Runs every check. It fails only if it cannot create its temporary files and listeners. */
int doctor_examine(struct diagnosis *diagnosis, const char *state_root);

/* Runs in a child of doctor_examine: tries each wall, and prints the names of those that it gets through. */
int doctor_attempt(const char *text);

/* The parts of doctor_examine follow. */

#define WALL_NETWORK "network"

/* Returns whether a jail started at all. */
bool walls_examine(const struct trial *trial, struct findings *findings);

/* Returns whether any engine can select a profile that has a policy. */
bool engines_examine(struct findings *findings);

struct examination {
	const struct trial *trial; /* NULL if no jail starts */
	bool serves_an_engine;
};

void host_examine(const struct examination *examination, struct findings *findings);
