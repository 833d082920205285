/*
 * The audit log: a file of JSON lines for each run of a sandbox, named TIME_ID.jsonl, so that nothing one
 * sandbox does can push out the record of another. Writers only append whole lines, and take no lock.
 * A sandbox can cause events at will and choose text in them, so lines and logs have size limits, every value is
 * escaped as JSON, and the values of environment variables are redacted (redact.h).
 *
 * This is all that a writer needs. sandbox/audit.h gives it the descriptor.
 */
#pragma once

#include "libocispec/sandbox.h"

#define AUDIT_SUFFIX ".jsonl"

enum {
	AUDIT_FORMAT = 1,
	AUDIT_LINE_MAX = 256 << 10,
	AUDIT_LOG_MAX = 8 << 20,
};

/* The size of log at which each kind of event is dropped. The kinds that a sandbox can repeat at will go first. */
enum audit_room {
	AUDIT_ROOM_ALLOWED = 3 << 20,
	AUDIT_ROOM_TRAFFIC = AUDIT_LOG_MAX - (2 << 20),
	AUDIT_ROOM_EXEC = AUDIT_LOG_MAX - (1 << 20),
	AUDIT_ROOM_GUARD = AUDIT_LOG_MAX - 2 * AUDIT_LINE_MAX,
	AUDIT_ROOM_ALL = AUDIT_LOG_MAX,
};

/* One line. All but `event` and `id` may be left zero. docs/audit.md lists what each event has. */
struct audit_event {
	uint32_t format;  /* filled in by audit_write */
	const char *time; /* likewise */
	const char *id, *event;

	const char *profile;
	struct strings command;
	struct oci_changes changes;
	opt_u32 uid;
	opt_i32 status;

	const char *host, *address;
	uint16_t port;
	uint64_t count; /* how many events this line stands for */

	const char *action, *path, *kept;
	const char *old, *new; /* the commits of a pushed branch */
	const char *reason;
};

extern const struct json_type audit_event_type;

/*
 * Appends a line with lseek and write alone, and keeps no memory. Once the log holds `room` bytes it gets one
 * "full" line, and such events are dropped, which is no failure. A caller that a sandbox drives bounds its rate.
 */
int audit_write(int log, enum audit_room room, struct audit_event event);
