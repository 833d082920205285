/*
 * Finding and running the host's programs. The user's PATH often holds a directory that a sandbox can write, such as
 * .venv/bin or node_modules/.bin, so it is never searched. A program is looked for in the system's directories and in
 * those of Nix, Guix and Homebrew, and a program that was found there gets the same directories as its PATH.
 */
#pragma once

#include "util/common.h"

struct program {
	const char *path;      /* given to program_find if it has no slash */
	struct strings args;   /* with argv[0] */
	struct strings env;    /* the whole environment */
	const char *directory; /* or NULL for ours */
	struct bytes input;
	int timeout;       /* seconds, or 0 for none */
	size_t output_max; /* or 0 for 16 MiB */
	bool inherits;     /* the program gets our descriptors that are not close-on-exec */
	bool own_session;
};

enum {
	PROGRAM_TIMED_OUT = -2
};

/*
 * Returns 0 if the program exits 0, and leaves its standard output in `output` unless that is NULL.
 * Otherwise it returns PROGRAM_TIMED_OUT, or -1 with its status and output in the message. It inherits no signal state.
 */
int program_run(const struct program *program, struct bytes *output);

/* Only starts the program, with these as its standard streams. */
pid_t program_start(const struct program *program, const int stdio[3]);

/* For a forked child that stays on: leaves the session, blocks every signal, and closes all but `kept`. */
int program_detach(const int *kept, size_t count);

/* A file in memory that holds `content`, open at its start. Leaves the message to the caller. */
int memory_file(struct bytes content);

/* The path of a host program, or a failure that says how to install it. */
const char *program_find(const char *name);
bool program_is_installed(const char *name);

/* The first executable regular file of that name in `directories`, or NULL. Records no message. */
const char *program_find_in(struct strings directories, const char *name);

/* A copy of `env` in which PATH holds only the trusted directories. */
struct strings program_environment(struct strings env);

/* Replaces this process with the host program args[0]. Returns only if that fails. */
int program_exec(struct strings args);

/* Whether the process of `pidfd` has ended, or does so in that time. */
bool program_ends_within(int pidfd, int seconds);

/* A wait status as a shell reports it: 128+N for signal N. */
int program_exit_code(int wait_status);
