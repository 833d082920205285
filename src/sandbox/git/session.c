#include "sandbox/git/session.h"

#include "git/logins.h"
#include "util/arena.h"
#include "util/cleanup.h"

/* The session's failure is in the log already, and was no refusal. */
static bool has_failed;

int git_session_record(const struct git_session *session, struct audit_event event)
{
	cleanup_fd int log = -1;

	if (audit_open(session->container, &log) < 0)
		return -1;
	if (log >= 0 && lseek(log, 0, SEEK_END) >= AUDIT_ROOM_EXEC)
		return fail("the audit log is full, so nothing more is pushed or signed; start a new sandbox");
	return audit_record(session->container, AUDIT_ROOM_ALL, event);
}

void git_session_refuse(const struct git_session *session, const char *ref)
{
	const struct audit_event event = { .event = "git-refused",
					   .host = session->remote ? session->remote->name : NULL,
					   .path = ref,
					   .reason = arena_strdup(fail_message()) };

	if (!has_failed)
		(void)audit_record(session->container, AUDIT_ROOM_TRAFFIC, event);
}

int git_session_fail(const struct git_session *session, const char *what, const char *printed)
{
	const char *line = strings_join(strings_split(printed, "\r\n"), "; ");
	const struct audit_event event = { .event = "git-failed",
					   .host = session->remote ? session->remote->name : NULL,
					   .reason = arena_printf("%.1000s", git_text_without_logins(line)) };

	(void)audit_record(session->container, AUDIT_ROOM_TRAFFIC, event);
	has_failed = true;
	return fail("the host could not %s; run \"agent-runc audit\" outside the sandbox to see why", what);
}
