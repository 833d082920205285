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
	struct json_map settings; /* likewise, but these replace what the file has */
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
	struct strings programs; /* directories within the state that hold the agent itself, and are the host's */
	const char *transcripts; /* a directory with an entry for each project, named after that project's path */
	struct preset_setup always, with_key, with_login;
	struct preset_seeds login; /* the files, or their keys, that all projects share */
	bool login_first;          /* the agent prefers a login to a key */
	uint16_t login_port;
	const char *login_file;   /* exists once the user has logged in, and is shared too */
	const char *instructions; /* a file in the state that the agent reads in every project */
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
