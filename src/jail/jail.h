/*
 * The jail: a sandbox made from the host itself. Planning one turns this host into an OCI config and
 * sends that through the policy, and changes nothing. Running one hands the config to the launcher.
 */
#pragma once

#include "container/container.h"
#include "policy/changes.h"
#include "policy/host/exposure.h"
#include "policy/settings.h"

enum {
	JAIL_EXIT_FAILURE = 125
};

struct jail_request {
	struct strings command; /* empty for the user's shell */
	const char *profile;
	struct json_map flags; /* policy keys, in order */
	const char *state_root;
	enum cgroup_driver cgroup_driver;
};

struct jail {
	struct jail_request request;

	struct policy policy;
	struct sensitive sensitive;
	const char *directory; /* the caller's; this and the next three hold real paths */
	const char *project;
	const char *home;
	struct strings writable; /* the project, and what `rw` lists */
	const char *home_as_named;
	struct LIST(struct host_path) listed; /* by `ro` and `rw` */

	struct oci_config config;
	struct policy_changes changes;
	unsigned kept_streams;  /* a bit for each standard stream that is no terminal */
	bool changeable_system; /* its directories lie under writable layers */
	struct vm *vm;          /* with isolation=vm; see vm/vm.h */
};

/* Resolves the policy, and finds the project and the home. */
int jail_resolve(struct jail *jail, const struct jail_request *request);

/* The caller's directory if that is in the project, else the project. */
const char *jail_working_directory(const struct jail *jail);

/* Makes the config of a resolved jail. */
int jail_plan(struct jail *jail);

/* Runs a planned jail to its end, and returns the command's exit code. */
int jail_run(struct jail *jail);

/* If a sandbox with the resolved jail's name is running, runs the command in that, and returns its exit code. */
int jail_join(struct jail *jail, bool *joined);

/* Signals the jail that the process `runtime` runs, if there is one. That process then clears it away. */
void jail_signal(const char *state_root, pid_t runtime, int signal);

/* Removes what killed jails have left in the state root. */
void jail_clear_stale(const char *state_root);

/* The command line with which Podman or Docker runs a resolved jail's command in `image`. */
int jail_image_command(const struct jail *jail, const char *image, struct strings *command);
