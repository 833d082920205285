/* The steps that turn this host into a jail's config, in the order in which plan.c takes them. */
#pragma once

#include "jail/jail.h"

/* vm.c: with isolation=vm, sizes the guest and sets jail->vm. */
int jail_size_guest(struct jail *jail);

/* process.c: the namespaces, the user, and the command with its terminal. */
int jail_add_process(struct jail *jail);

/* system.c: the root, the system's directories, the kernel's file systems and the temporary directories. */
int jail_add_system(struct jail *jail);

/* etc.c: replaces the files in /etc that rely on the host's services. */
int jail_adjust_etc(struct jail *jail);

/* system_secrets.c: hides the keys in /etc and /opt. */
int jail_hide_system_secrets(struct jail *jail);

/* The same for a further directory of the system: hides whatever in it not every user may read. */
int jail_hide_private_files(struct jail *jail, const char *directory);

/* home.c: an empty home, or the harmless part of the real one. */
int jail_add_home(struct jail *jail);

/* git_settings.c: the user's name, email and preferences for git, without credentials. */
int jail_add_git_settings(struct jail *jail);

/* toolchains.c: the programs on PATH, and the tree that the command is installed in. */
int jail_add_toolchains(struct jail *jail);

/* tool_settings.c: the variables and settings of tools, without their tokens. */
int jail_add_tool_settings(struct jail *jail);

/* system.c: what the links in /etc lead to. The jail's caches come after this, from caches.h. */
int jail_follow_system_links(struct jail *jail);

/* vm.c: gives the jail the user and the capabilities that suit QEMU. */
void jail_fit_to_qemu(struct jail *jail);

/* ways_out.c: hides the host's sockets and our own data, where a mount would show them. */
int jail_hide_ways_out(struct jail *jail);

/* The policy's rules run here. */

/* ways_out.c: hides those of the project's `sockets` that a server is listening on. */
void jail_hide_served(struct jail *jail, struct strings sockets);

/* vm.c: adds the guest's kernel and devices, and puts the VM supervisor in front of the command. */
int jail_add_guest(struct jail *jail);

/* landlock.c: once every mount is there, makes Landlock allow what the mounts allow and no more. */
void jail_add_landlock(struct jail *jail);

/* vm.c, for a run: makes the boot files and the disk, and tries KVM. Returns the disk, for the supervisor to inherit.
 */
int jail_prepare_guest(const struct jail *jail);

/* toolchains.c: the host's file that the command `name` will mean inside, or NULL if it is not on the jail's PATH. */
const char *jail_find_command(const struct jail *jail, const char *name);

/* Whether that file exists, and no sandbox with this policy can have put it there. */
bool jail_command_is_installed(const struct jail *jail, const char *name);

/* join.c: sets *project to the project of the sandbox that the flag --name means, or to NULL. */
int jail_project_of_name(const struct jail_request *request, const char **project);

/* The profile, preset and flags of a named jail. A jail that joins it later may ask for no others. */
struct strings jail_terms(const struct jail *jail);
