/* The verbs of "sandbox", and what they share. */
#pragma once

#include "cli/command.h"
#include "cli/output.h"
#include "project/review/sandbox.h"

struct sandbox_options {
	bool stat, protected, force, save;
	enum output_format format;
};

/* `rest` is what follows the name. */
typedef int sandbox_verb(const struct call *call, const char *name, struct strings rest);

/* sandbox_find.c */
int sandbox_directories(struct strings *directories);
const char *sandbox_locate(const char *name);

/* Reads the record of the sandbox with that name, and leaves it closed. */
int sandbox_look_up(struct sandbox *sandbox, const char *name);

/* sandbox_allow.c, sandbox_list.c */
sandbox_verb sandbox_allow, sandbox_list;

/* sandbox_review.c */
sandbox_verb sandbox_diff, sandbox_apply, sandbox_discard, sandbox_delete;

/* sandbox_ssh.c */
sandbox_verb sandbox_ssh_config, sandbox_ssh_proxy;

/* allow.c, attach.c and running.c; `name` may be NULL, and may also be the first argument */
sandbox_verb sandbox_watch, sandbox_attach, sandbox_stop, sandbox_publish, sandbox_give;
