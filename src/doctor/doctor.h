/* Whether this machine can enforce the defaults: what the host offers, and then a real sandbox's walls. */
#pragma once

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
	const char *text; /* unless all is well, with the remedy */
};
struct findings LIST(struct finding);

void findings_add(struct findings *findings, enum verdict verdict, const char *subject, const char *format, ...)
	PRINTF_LIKE(4);

struct diagnosis {
	struct findings host, engines, vm, walls;
};

/* It tries the walls on temporary files and listeners of its own, and fails only if it cannot make those. */
int doctor_examine(struct diagnosis *diagnosis, const char *state_root);

/* What doctor_examine has a copy of this program do: try each wall, and print those that it gets through. */
int doctor_attempt(const char *text);
