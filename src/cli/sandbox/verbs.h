/* The verbs of "sandbox", and what they share. */
#pragma once

#include "cli/command.h"
#include "cli/output.h"
#include "project/review/patch.h"

struct sandbox_options {
	bool stat, ignored, protected, force, save;
	const char *branch, *run;
	enum output_format format;
};

/* `name` is the first argument, or NULL if there is none. `rest` is what follows. */
typedef int sandbox_verb(const struct call *call, const char *name, struct strings rest);

/* find.c: the directories of all stored sandboxes, and of all projects' held changes. */
int sandbox_directories(struct strings *directories);

/* With no name, this finds the one stored sandbox of the project that holds the current directory. */
const char *sandbox_locate(const char *name);

/*
 * For a verb that works on changes. If `name` names no sandbox it is put first in *paths, and the result is the
 * project's held changes or its one reviewed sandbox.
 */
const char *sandbox_locate_changes(const char *name, struct strings *paths);

/* The store of held changes, and of runs, of the project that holds the current directory. */
const char *sandbox_locate_held(void);

/* Reads the record of the sandbox with that name, and leaves it closed. */
int sandbox_look_up(struct sandbox *sandbox, const char *name);

/* allow.c, list.c */
sandbox_verb sandbox_allow, sandbox_list;

/* review.c */
sandbox_verb sandbox_diff, sandbox_apply, sandbox_discard, sandbox_delete;
int sandbox_resolve_paths(const struct sandbox *sandbox, struct strings typed, struct strings *paths);
enum patch_style sandbox_patch_style(void);

/* undo.c */
sandbox_verb sandbox_log, sandbox_show, sandbox_undo;

/* ssh.c */
sandbox_verb sandbox_ssh_config, sandbox_ssh_proxy;

/* allow.c, attach.c and running.c; `name` may be NULL, and may also be the first argument */
sandbox_verb sandbox_watch, sandbox_attach, sandbox_stop, sandbox_publish, sandbox_give;
