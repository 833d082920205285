/* The steps that turn this host into a jail's config. Each has a file; jail.c takes them in this order. */
#pragma once

#include "jail/jail.h"

/* process.c: the namespaces, the user, and the command with its terminal. */
int jail_add_process(struct jail *jail);

/* environment.c: the few variables that pass without being asked for. */
void jail_add_environment(struct jail *jail);

/* system.c: the root, the system's directories, the kernel's, and the private ones. */
void jail_add_system(struct jail *jail);

/* etc.c: makes up for the services that are out of reach. */
void jail_adjust_etc(struct jail *jail);

/* system_secrets.c: hides the keys in /etc and /opt. */
int jail_hide_system_secrets(struct jail *jail);

/* home.c: an empty home, or the harmless part of the real one. */
int jail_add_home(struct jail *jail);

/* git_settings.c: the user's name, email and habits, and nothing that logs in. */
void jail_add_git_settings(struct jail *jail);

/* toolchains.c: what PATH leads to, and the tree that the command is installed in. */
void jail_add_toolchains(struct jail *jail);

/* ways_out.c: hides the host's sockets, and our own data, where they have come into view. */
int jail_hide_ways_out(struct jail *jail);
void jail_hide_served(struct jail *jail, struct strings sockets);

/* landlock.c: once every mount is there, repeats what they allow. */
void jail_add_landlock(struct jail *jail);

/* join.c: the project of the sandbox with that name, or NULL; and what a jail that joins must not ask past. */
const char *jail_project_of_name(const char *name);
struct strings jail_terms(const struct jail *jail);
