/* The verbs of "sandbox" that work on kept sandboxes. */
#pragma once

#include "cli/command.h"
#include "cli/output.h"
#include "review/sandbox.h"

struct sandbox_options {
	bool stat, protected, force;
	enum output_format format;
};

/* `rest` is what follows the name. */
typedef int sandbox_verb(const struct call *call, const char *name, struct strings rest);

/* sandbox_list.c */
sandbox_verb sandbox_list;

/* The directory of the kept sandbox with that name, be it a jail's or an engine's. */
const char *sandbox_locate(const char *name);

/* sandbox_review.c */
sandbox_verb sandbox_diff, sandbox_apply, sandbox_discard, sandbox_delete;

/* sandbox_ssh.c */
sandbox_verb sandbox_ssh_config, sandbox_ssh_proxy;
