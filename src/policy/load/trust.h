/* What the user has said about a project. It is kept outside the project, where no sandbox can reach it. */
#pragma once

#include "policy/host/exposure.h"
#include "util/file.h"

#define PROJECT_FILE ".agent-runc.json"

/* Returns a project's real path, which the functions below take. Refuses one that would expose anything sensitive. */
const char *project_check(const char *path, struct sensitive *sensitive);

/* A directory without any sign is taken for a cache or for data, which it would be slow and wrong to guard. */
int directory_has_sign_of_project(const char *directory); /* 1, 0 or -1 */

/* Reads the project's file, which is hostile input. content->data is NULL if there is none. */
int project_file_read(const char *project, struct bytes *content);

/* A marked directory is the project of a container that Podman starts from it. */
int project_mark(const char *project);
int project_is_marked(const char *project); /* 1, 0 or -1 */

/* Trust holds for exactly that content of the project's file, in exactly that directory. */
int project_trust(const char *project, struct bytes content);
bool project_is_trusted(const char *project, struct bytes content);

/* For an engine that runs as root: whether the project's owner trusts it, and may use the engine at `socket` anyway. */
bool project_is_trusted_by_owner(const char *project, struct bytes content, const char *socket);

/* Trust in a git remote holds for exactly that fingerprint (see policy/host/git.h), in exactly that repository. */
int remote_trust(const char *repository, const char *name, const char *fingerprint);
bool remote_is_trusted(const char *repository, const char *name, const char *fingerprint);
