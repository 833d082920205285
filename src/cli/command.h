/*
 * The command line. Each command is described by a struct subcommand, and is listed in
 * oci/commands.c if it is one of runc's, or else in sandbox/commands.c. Parsing, --help, completion and the manual all
 * come from these descriptions. Engines read our exit codes and error messages, so both are an interface. Names and
 * paths that come from a container are made printable before they reach a terminal or a log.
 */
#pragma once

#include "cli/flags.h"
#include "cli/globals.h"
#include "container/container.h"
#include "util/executables.h"

/* One invocation of a command, after its command line has been parsed. */
struct call {
	char **argv;
	struct globals globals;
	bool wants_help;
	void *options;       /* the struct that the command's flags fill */
	struct strings args; /* between min_args and max_args of them */
};

enum {
	ARGS_ANY = 1 << 30
};

struct subcommand {
	const char *name;
	const char *usage;   /* its arguments, for --help */
	const char *summary; /* one short line */
	const char *details; /* paragraphs, which --help wraps; a line that starts with a space stays as it is */

	struct flags flags;
	size_t options_size;
	enum flag_order order;
	size_t min_args, max_args;

	bool takes_policy;     /* --profile and the policy keys may also follow its name */
	bool enters_container; /* the command then runs from a sealed copy of the executable */
	bool only_refuses;     /* the command always fails, so a bad flag is not reported */
	int failure_code;      /* the exit code for a failure of its own, if not 1 */

	/* A command sets one of these, which returns the exit code or -1. `run_on` gets the container in args[0]. */
	int (*run)(struct call *call);
	int (*run_on)(struct call *call, struct container *container);
};

/* For a command's initializer: its flags, and the struct that they fill. */
#define COMMAND_FLAGS(tag, table) .flags = FLAGS(table), .options_size = sizeof(struct tag)

/* For the initializer of a command whose only argument is a container's id. */
#define COMMAND_TAKES_ID .usage = "ID", .min_args = 1, .max_args = 1

/* The flags that create, run and exec share. `member` is a struct process_options. */
/* clang-format off */
#define PROCESS_FLAGS(tag, member)                                                    \
	FLAG(tag, member.console_socket, "console-socket", 0, "SOCKET",               \
	     "send the master of the process's terminal to this Unix socket"),        \
	FLAG(tag, member.pidfd_socket, "pidfd-socket", 0, "SOCKET",                   \
	     "send a pidfd of the process to this Unix socket"),                      \
	FLAG(tag, member.pid_file, "pid-file", 0, "FILE",                             \
	     "write the process's id to FILE"),                                       \
	FLAG(tag, member.preserve_fds, "preserve-fds", 0, "N",                        \
	     "pass on N more descriptors, after standard error and any of LISTEN_FDS")
/* clang-format on */

struct subcommands {
	const struct subcommand *const *items;
	size_t count;
};

/* runc's commands, which are the only ones that the runtime executable holds. */
extern const struct subcommands oci_commands;
