#include "gateway/connection.h"

#include <stdlib.h>
#include <sys/param.h>
#include <sys/resource.h>

enum {
	CONNECTIONS_MAX = 4096,

	/* A half-closed connection gets at least this long for its answer, even when there is no room. */
	EVICT_AFTER_MILLISECONDS = 2000,

	/* The descriptors that are set aside for listeners, lookups and pipes. */
	OTHER_DESCRIPTORS = 768,
};

static size_t room;
static struct connection *all;

void connections_prepare(void)
{
	struct rlimit files = { 0 };

	getrlimit(RLIMIT_NOFILE, &files);
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);

	const rlim_t available = files.rlim_max - MIN(OTHER_DESCRIPTORS, files.rlim_max / 2);
	room = MIN(CONNECTIONS_MAX, available / 2);
}

static bool has_more(const struct connection *connection)
{
	const struct relay_end *sandbox = connection->inward ? &connection->relay.server : &connection->relay.client;

	return !connection->carry && !sandbox->ended;
}

bool connections_have_more(void)
{
	for (const struct connection *each = all; each; each = each->next)
		if (has_more(each))
			return true;
	return false;
}

void connections_cut(void)
{
	for (struct connection *each = all, *next; each; each = next) {
		next = each->next;
		if (has_more(each))
			relay_cut(&each->relay);
	}
}

void connection_release(struct connection *connection)
{
	*connection->link = connection->next;
	if (connection->next)
		connection->next->link = connection->link;
	free(connection);
	room++;
}

void connection_note_half_closed(struct connection *connection, void (*evict)(void *carrier), void *carrier)
{
	connection->evict = evict;
	connection->carrier = carrier;
	connection->quiet_since = milliseconds_now();
}

static void evict_quietest(void)
{
	struct connection *quietest = NULL;

	for (struct connection *each = all; each; each = each->next)
		if (each->evict && (!quietest || each->quiet_since <= quietest->quiet_since))
			quietest = each;
	if (quietest && milliseconds_now() - quietest->quiet_since >= EVICT_AFTER_MILLISECONDS)
		quietest->evict(quietest->carrier);
}

static void evict_relay(void *relay)
{
	relay_evict(relay);
}

static void on_half_closed(struct relay *relay)
{
	connection_note_half_closed(container_of(relay, struct connection, relay), evict_relay, relay);
}

static void on_relayed(struct relay *relay)
{
	connection_release(container_of(relay, struct connection, relay));
}

static void on_dialled(struct dial *dial, int server)
{
	struct connection *connection = container_of(dial, struct connection, dial);

	if (dial->tried)
		connection->subject.address = &dial->addresses.items[dial->tried - 1];
	if (server < 0) {
		connection_refuse(connection, dial->failure ? dial->failure : "unreachable");
		return;
	}
	if (connection->carry) {
		connection->carry(connection, server);
		return;
	}
	report_allowed(&connection->subject);
	relay_start(&connection->relay, connection->client, server);
}

struct connection *connection_new(int client)
{
	if (!room)
		evict_quietest();
	if (!room) {
		report_refused(&(struct subject){ 0 }, "too-many-connections");
		socket_reset(client);
		return NULL;
	}

	struct connection *connection = allocate(sizeof(*connection));
	connection->client = client;
	connection->dial.done = on_dialled;
	connection->relay.half_closed = on_half_closed;
	connection->relay.done = on_relayed;
	connection->next = all;
	connection->link = &all;
	if (all)
		all->link = &connection->next;
	all = connection;
	room--;
	return connection;
}

void connection_refuse(struct connection *connection, const char *reason)
{
	report_refused(&connection->subject, reason);
	socket_reset(connection->client);
	connection_release(connection);
}

void connection_dial(struct connection *connection, enum side side)
{
	connection->dial.side = side;
	connection->dial.port = connection->subject.port;
	dial_start(&connection->dial);
}
