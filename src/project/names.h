/* The patterns that guard every project by default. They are built from names.txt, and each array ends with NULL. */
#pragma once

/* Files that hold secrets. */
extern const char *const names_masked[];

/* Files that match names_masked, but are examples without secrets. */
extern const char *const names_templates[];

/* Files and directories that a tool on the host runs or trusts without being asked. */
extern const char *const names_protected[];

/* Directories of installed packages, in which the default patterns do not apply. */
extern const char *const names_dependencies[];

/* Agents' own worktrees inside protected directories. The files below these are ordinary again. */
extern const char *const names_worktrees[];
