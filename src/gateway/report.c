#include "gateway/report.h"

#include <stdio.h>
#include <sys/param.h>

#include "audit/audit.h"
#include "gateway/gateway.h"
#include "net/gateway_protocol.h"
#include "util/arena.h"
#include "util/text.h"

enum {
	LINES_AT_ONCE = 500,
	MILLISECONDS_PER_LINE = 50,

	/* A resolver asks for IPv4 and IPv6 at once, which is one lookup to whoever reads the log. */
	SAME_LOOKUP_MILLISECONDS = 500,
};

struct stream {
	const char *event;
	enum audit_room room;
	int64_t paid_until; /* the time by which the steady rate would have written all lines so far */
	uint64_t skipped;
	struct host_name last_name;
	int64_t last_time;
};

/* Each stream has its own rate limit, and allowed events get less of the log, so that they cannot hide a refusal. */
static struct stream allowed = { .event = "allowed", .room = AUDIT_ROOM_ALLOWED };
static struct stream refused = { .event = "refused", .room = AUDIT_ROOM_TRAFFIC };

static int audit_log = -1, refusals = -1, learned = -1;

void report_audit_to(int log)
{
	audit_log = log;
}

void report_refusals_to(int file)
{
	refusals = file;
}

void report_learned_to(int file)
{
	learned = file;
}

const char *reason_of(enum verdict verdict)
{
	return verdict == VERDICT_DENIED ? "denied" : REFUSED_UNLISTED;
}

struct pattern subject_pattern(const struct subject *subject)
{
	if (subject->name)
		return (struct pattern){ PATTERN_HOST, .name = *subject->name, .port = subject->port };
	return (struct pattern){ PATTERN_NETWORK, .network = *subject->address, .bits = ADDRESS_BITS,
				 .port = subject->port };
}

static void write_event(enum audit_room room, struct audit_event event)
{
	event.id = gateway.id;
	if (audit_log >= 0)
		(void)audit_write(audit_log, room, event);
}

static void write_skipped(struct stream *stream)
{
	if (stream->skipped)
		write_event(stream->room, (struct audit_event){ .event = stream->event,
								.count = stream->skipped,
								.reason = "too-fast-to-list" });
	stream->skipped = 0;
}

static void on_pause(int fd, short what, void *stream)
{
	(void)fd, (void)what;
	write_skipped(stream);
}

static bool is_lookup(const struct subject *subject)
{
	return subject->name && !subject->port;
}

static const char *action_of(const struct subject *subject)
{
	if (subject->forwarded_by)
		return subject->forwarded_by;
	return is_lookup(subject) ? "resolve" : "connect";
}

static bool repeats_lookup(struct stream *stream, const struct subject *subject, int64_t now)
{
	if (!is_lookup(subject))
		return false;
	if (streq(subject->name->text, stream->last_name.text) && now - stream->last_time < SAME_LOOKUP_MILLISECONDS)
		return true;
	stream->last_name = *subject->name;
	stream->last_time = now;
	return false;
}

static void record(struct stream *stream, const struct subject *subject, const char *reason)
{
	int64_t now = milliseconds_now();

	if (repeats_lookup(stream, subject, now))
		return;
	if (stream->paid_until - now >= (int64_t)LINES_AT_ONCE * MILLISECONDS_PER_LINE) {
		if (stream->skipped++ == 0)
			wait_once(-1, 0, 1000, on_pause, stream);
		return;
	}
	stream->paid_until = MAX(stream->paid_until, now) + MILLISECONDS_PER_LINE;

	struct address_text address = address_text(subject->address ? *subject->address : (struct address){ 0 });
	write_event(stream->room, (struct audit_event){ .event = stream->event,
							.host = subject->name ? subject->name->text : NULL,
							.address = subject->address ? address.text : NULL,
							.port = subject->port,
							.action = action_of(subject),
							.reason = reason });
}

/* Writes each distinct line once. It writes one line more than the summary shows, as a sign that there were more. */
static void note_refusal(const char *subject, const char *reason)
{
	static char noted[REFUSALS_SHOWN + 1][HOST_NAME_LENGTH_MAX + 64];
	const char *line = arena_printf("%s %s\n", subject, reason);

	array_each (known, noted) {
		if (streq(*known, line))
			return;
		if (!**known) {
			snprintf(*known, sizeof(*known), "%s", line);
			(void)fd_write_all(refusals, line, strlen(line));
			return;
		}
	}
}

/* The audit log would not do for this, since it leaves events out when they come too fast. */
void report_used(const struct subject *subject)
{
	static struct pattern used[LEARNED_MAX];
	static size_t count;

	if (learned < 0 || !subject->port || subject->forwarded_by || count == LEARNED_MAX)
		return;

	const struct pattern server = subject_pattern(subject);
	for (size_t i = 0; i < count; i++)
		if (used[i].port == server.port && streq(used[i].name.text, server.name.text) &&
		    address_equal(used[i].network, server.network))
			return;
	used[count++] = server;

	void *mark = arena_mark();
	const char *line = arena_printf("%s\n", pattern_text(&server));
	(void)fd_write_all(learned, line, strlen(line));
	arena_release(mark);
}

void report_allowed(const struct subject *subject)
{
	report_used(subject);
	record(&allowed, subject, NULL);
}

void report_refused(const struct subject *subject, const char *reason)
{
	record(&refused, subject, reason);
	if (refusals < 0 || subject->forwarded_by)
		return;

	/* A service's name, such as apt's _http._tcp.HOST, is no host to allow. The client goes on to HOST itself. */
	if (is_lookup(subject) && subject->name->text[0] == '_')
		return;

	void *mark = arena_mark();
	if (subject->name || subject->address) {
		struct pattern pattern = subject_pattern(subject);

		note_refusal(pattern_text(&pattern), reason);
	} else {
		note_refusal("connections", reason);
	}
	arena_release(mark);
}

void report_end(const char *failure)
{
	write_skipped(&allowed);
	write_skipped(&refused);
	if (!failure)
		return;
	write_event(AUDIT_ROOM_GUARD, (struct audit_event){ .event = "gateway-failed", .reason = failure });
	if (refusals >= 0)
		note_refusal("everything", arena_printf("the gateway failed: %s", failure));
}
