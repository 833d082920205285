/* Running another program, such as a hook or a helper, to its end. */
#pragma once

#include "util/file.h"
#include "util/list.h"

struct program {
	const char *path;      /* searched in our PATH if it has no slash */
	struct strings args;   /* with argv[0] */
	struct strings env;    /* all of it */
	const char *directory; /* or NULL for ours */
	struct bytes input;
	int timeout;       /* seconds, or 0 for none */
	size_t output_max; /* or 0 for some megabytes */
	bool inherits;     /* our descriptors that are not close-on-exec */
	bool own_session;
};

/*
 * Returns 0 if the program exits 0, and leaves its standard output in `output` unless that is NULL.
 * Otherwise the message gives its status and what it printed. It inherits no signal state.
 */
int program_run(const struct program *program, struct bytes *output);

/* Only starts it, with these as its standard streams. Leaves the message to the caller. */
pid_t program_start(const struct program *program, const int stdio[3]);

/* For a forked child that stays on: leaves the session, holds every signal, and closes all but `kept`. */
int program_detach(const int *kept, size_t count);

/* A file in memory that holds `content`, open at its start. Leaves the message to the caller. */
int memory_file(struct bytes content);

/* Whether it is on our PATH. */
bool program_is_installed(const char *name);

/* A wait status as a shell reports it: 128+N for signal N. */
int program_exit_code(int wait_status);
