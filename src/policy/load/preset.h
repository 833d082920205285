/*
 * A preset is what one agent needs: a policy file with one more member, "agent". Its files are
 * presets/NAME.json in PKGDATADIR, then in the system's and the user's settings; each adds to those before.
 */
#pragma once

#include "policy/load/layer.h"

/* In each text ${NAME} stands for a variable of the sandbox. Paths start at the home. */
struct preset_setup {
	struct strings arguments; /* they go before the user's own */
	struct json_map env;
	struct json_map defaults; /* for JSON files in the state: settings to add where they are missing */
};

struct preset_seed {
	const char *path;
	struct strings keys; /* of a JSON or TOML file, the only top-level keys that are copied */
};
struct preset_seeds LIST(struct preset_seed);

/* The member "agent" of one file. */
struct preset_agent {
	struct strings state; /* directories that outlive a run */
	struct preset_seeds seeds;
	struct preset_setup always, with_key;
	uint16_t login_port;
	const char *login_file; /* exists once the user has logged in */
	const char *notice;
};

struct preset_file {
	struct layer layer;
	struct preset_agent agent;
};

struct preset {
	const char *name;
	struct LIST(struct preset_file) files; /* none if there is no such preset */
};

/* Reads the preset's files. `name` may be any text, such as a command's name; one that is no valid name finds none. */
int preset_load(struct preset *preset, const char *name);
