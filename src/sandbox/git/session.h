/* One connection to the git server, which has a process of its own. See git.h. */
#pragma once

#include "sandbox/audit.h"

struct git_session {
	const struct container *container;
	const struct oci_git *config;
	int client;
	const char *scratch;                 /* a private directory, which is removed afterwards */
	const struct oci_git_remote *remote; /* NULL for signing */
};

/* After a failure the caller logs the message and sends it to the sandbox, so it must hold no login. */
int git_serve_fetch(const struct git_session *session);
int git_serve_push(const struct git_session *session);
int git_serve_sign(const struct git_session *session);

/* Logs something that is about to be done with the user's credentials. Fails if the log has no room for that. */
int git_session_record(const struct git_session *session, struct audit_event event);

/* Logs the last failure's message as a refusal. `ref` may be NULL. */
void git_session_refuse(const struct git_session *session, const char *ref);

/* Logs what a host program printed when it failed, and fails with a message that only points to the log. */
int git_session_fail(const struct git_session *session, const char *what, const char *printed);
