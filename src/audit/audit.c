#include "audit/audit.h"

#include <errno.h>
#include <unistd.h>

#include "libocispec/table.h"
#include "util/arena.h"
#include "util/clock.h"

static const struct json_field change_fields[] = {
	JSON_FIELD(oci_change, key, "key"),
	JSON_FIELD(oci_change, layer, "layer"),
	JSON_FIELD(oci_change, what, "what"),
};
static const struct json_type change_type = JSON_OBJECT(oci_change, change_fields);

static const struct json_field event_fields[] = {
	JSON_FIELD(audit_event, format, "format", .required = true),
	JSON_FIELD(audit_event, time, "time", .required = true),
	JSON_FIELD(audit_event, id, "id", .required = true),
	JSON_FIELD(audit_event, event, "event", .required = true),
	JSON_FIELD(audit_event, profile, "profile"),
	JSON_FIELD(audit_event, command, "command"),
	JSON_FIELD(audit_event, uid, "uid"),
	JSON_FIELD(audit_event, status, "status"),
	JSON_FIELD(audit_event, host, "host"),
	JSON_FIELD(audit_event, address, "address"),
	JSON_FIELD(audit_event, port, "port"),
	JSON_FIELD(audit_event, count, "count"),
	JSON_FIELD(audit_event, action, "action"),
	JSON_FIELD(audit_event, path, "path"),
	JSON_FIELD(audit_event, kept, "kept"),
	JSON_FIELD(audit_event, old, "old"),
	JSON_FIELD(audit_event, new, "new"),
	JSON_FIELD(audit_event, reason, "reason"),
	JSON_FIELD_AS(audit_event, changes, "changes", JSON_LIST_OF(&change_type)),
};
const struct json_type audit_event_type = JSON_OBJECT(audit_event, event_fields);

static const struct {
	enum audit_room room;
	const char *when_full;
} rooms[] = {
	{ AUDIT_ROOM_ALLOWED, "allowed connections and names are no longer recorded" },
	{ AUDIT_ROOM_TRAFFIC, "refusals and other traffic are no longer recorded" },
	{ AUDIT_ROOM_EXEC, "execs are no longer recorded" },
	{ AUDIT_ROOM_GUARD, "guard actions and grants are no longer recorded" },
	{ AUDIT_ROOM_ALL, "nothing more is recorded" },
};

static struct bytes encode(struct audit_event event)
{
	event.format = AUDIT_FORMAT;
	event.time = clock_timestamp();

	struct bytes line = json_encode(&audit_event_type, &event, JSON_COMPACT);
	line.data[line.size++] = '\n';
	return line;
}

static struct bytes encode_bounded(struct audit_event event)
{
	struct bytes line = encode(event);

	if (line.size <= AUDIT_LINE_MAX)
		return line;
	return encode((struct audit_event){
		.id = event.id, .event = event.event, .reason = "its details are too long to record" });
}

static int put(int log, struct audit_event event, off_t *size)
{
	struct bytes line = encode_bounded(event);

	*size += (off_t)line.size;
	return fd_write_all(log, line.data, line.size);
}

/* An event of any kind may take the log past another kind's limit, so every limit is checked after the write. */
static int append(int log, enum audit_room room, struct audit_event event)
{
	const off_t before = lseek(log, 0, SEEK_END);
	off_t size = before;

	if (before < 0)
		return -1;
	if (before >= room)
		return 0;
	if (put(log, event, &size) < 0)
		return -1;

	array_each (each, rooms) {
		const struct audit_event full = { .id = event.id, .event = "full", .reason = each->when_full };

		if (before < each->room && size >= each->room && put(log, full, &size) < 0)
			return -1;
	}
	return 0;
}

int audit_write(int log, enum audit_room room, struct audit_event event)
{
	void *mark = arena_mark();
	int result = append(log, room, event);

	if (result < 0)
		result = fail_errno("write to the audit log");
	arena_release(mark);
	return result;
}
