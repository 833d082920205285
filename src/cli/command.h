/* What a command is. Each has a file, and a line in the table in commands.c. */
#pragma once

#include "cli/flags.h"
#include "cli/globals.h"
#include "container/container.h"

/* One use of a command. */
struct call {
	char **argv;
	struct globals globals;
	void *options;       /* the struct that the command's flags fill */
	struct strings args; /* as many as the command takes */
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
	bool enters_container; /* so it runs from a sealed copy of this program */
	bool only_refuses;     /* and does so whatever its flags */
	int failure_code;      /* the exit code for a failure of its own, if not 1 */

	/* Each returns the exit code, or -1. A command has one; `run_on` gets the container named first. */
	int (*run)(struct call *call);
	int (*run_on)(struct call *call, struct container *container);
};

/* For a command's initializer: its flags, and the struct that they fill. */
#define COMMAND_FLAGS(tag, table) .flags = FLAGS(table), .options_size = sizeof(struct tag)

struct listed_command {
	const struct subcommand *command;
	const char *heading; /* on the first of each group */
};

struct subcommands {
	const struct listed_command *items;
	size_t count;
};

/* In the order of --help. */
extern const struct subcommands commands;

/* A failure names the nearest command. */
const struct subcommand *subcommand_find(const char *name);
