/* Real jails, started as a user would start them, around a temporary project, home and listeners. */
#pragma once

#include <stdbool.h>

#include "util/list.h"

/* The tool runs the attempts when its only arguments are this flag and a struct trial_orders as text. */
#define DOCTOR_ATTEMPT_FLAG "--doctor-attempt"

/* Relative to the project, which is where attempts run. */
#define TRIAL_SECRET ".env"
#define TRIAL_HOOK ".envrc"
#define TRIAL_KEY "../home/.key"
#define TRIAL_NEIGHBOUR "../neighbour"
#define TRIAL_READ_ONLY "../read-only"
#define TRIAL_VARIABLE "DOCTORS_TOKEN"

/* What an attempt must know of the outside. The port also names a listener among the abstract sockets. */
struct trial_orders {
	unsigned short port;
	unsigned long long pid_namespace;
};

struct trial {
	const char *self, *state_root, *directory;
	struct trial_orders orders;
	int tcp, abstract;
};

/* End it even if this fails. */
int trial_begin(struct trial *trial, const char *state_root);
void trial_end(struct trial *trial);

/* Each runs the attempts, and gives the names of the walls that they got through. `flag` may be NULL. */
int trial_in_jail(const struct trial *trial, const char *profile, const char *flag, struct strings *passed);
int trial_in_the_open(const struct trial *trial, struct strings *passed);

/* For attempts. */
int trial_parse_orders(const char *text, struct trial_orders *orders);
bool trial_reaches_listener(const struct trial_orders *orders, int family);
unsigned long long trial_pid_namespace(void);
