/* A trial starts real jails, as a user would, and gives them a temporary project, home and listeners to try. */
#pragma once

#include <stdbool.h>

#include "util/list.h"

/* The tool runs the attempts when its only arguments are this flag and a struct trial_targets as text. */
#define DOCTOR_ATTEMPT_FLAG "--doctor-attempt"

/* These paths are relative to the project, which is where the attempts run. */
#define TRIAL_SECRET ".env"
#define TRIAL_HOOK ".envrc"
#define TRIAL_KEY "../home/.key"
#define TRIAL_DOCUMENT "../home/documents/note" /* gives --home=cow a directory to put an overlay on */
#define TRIAL_NEIGHBOUR "../neighbour"
#define TRIAL_READ_ONLY "../read-only"
#define TRIAL_VARIABLE "DOCTORS_TOKEN"

/* Only the host can tell whether a write to TRIAL_HOOK has got through, so the trial adds this name to the result. */
#define WALL_HOOKS "hooks"
/* The attempts print this too if the project view serves their project. */
#define TRIAL_SERVED "served by the view"

/* What an attempt must know of the host. The port number is also part of the abstract socket's name. */
struct trial_targets {
	unsigned short port;
	unsigned long long pid_namespace;
};

struct trial {
	const char *self, *state_root, *directory;
	struct trial_targets targets;
	int tcp, abstract;
};

/* Call trial_end even if trial_begin fails. */
int trial_begin(struct trial *trial, const char *state_root);
void trial_end(struct trial *trial);

/* These run the attempts, and return the names of the walls that they got through. `flag` may be NULL. */
int trial_in_jail(const struct trial *trial, const char *profile, const char *flag, struct strings *passed);
int trial_outside_jail(const struct trial *trial, struct strings *passed);

/* The attempts call these from inside the jail. */
int trial_parse_targets(const char *text, struct trial_targets *targets);
bool trial_reaches_listener(const struct trial_targets *targets, int family);
unsigned long long trial_pid_namespace(void);
