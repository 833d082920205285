#include "gateway/egress.h"

#include <ctype.h>
#include <linux/netfilter_ipv4.h>

#include "gateway/exchange.h"
#include "gateway/upstream.h"
#include "net/gateway_protocol.h"
#include "net/tls_hello.h"
#include "util/arena.h"

enum {
	/*
	 * How long we wait for a client's first bytes, to see whether they are plain HTTP. The wait is short on other
	 * ports than HTTP's own, since in some protocols the server speaks first.
	 */
	HTTP_PORT_WAIT_MILLISECONDS = 10000,
	OTHER_PORT_WAIT_MILLISECONDS = 300,
	FIRST_BYTES_MAX = 4096,
};

static enum inspection fail_inspection(const struct subject *subject, const char *reason)
{
	report_refused(subject, reason);
	return INSPECTION_FAILED;
}

/* Many sites share one address, and the server picks among them by the name in the TLS hello. So that name is judged.
 */
static enum inspection inspect_hello(struct relay *relay, const uint8_t *data, size_t size)
{
	struct subject subject = container_of(relay, struct connection, relay)->subject;
	struct host_name server_name;
	enum tls_hello hello = tls_hello_parse(data, size, &server_name);

	/* A rule for an address allows every site at that address, unless its name is denied. */
	bool by_address = !subject.name;

	if (hello == TLS_INCOMPLETE)
		return INSPECTION_NEEDS_MORE;
	if (hello == TLS_NAMED) {
		enum verdict verdict = rules_judge_name(&gateway.rules, &server_name, subject.port);

		subject.name = &server_name;
		if (verdict == VERDICT_DENIED || (verdict == VERDICT_UNLISTED && !by_address))
			return fail_inspection(&subject, reason_of(verdict));
		if (!by_address)
			report_used(&subject);
		return INSPECTION_PASSED;
	}
	if (by_address)
		return INSPECTION_PASSED;

	/* A lenient server on port 443 might take any binary start for TLS. Only text, such as SSH's greeting, is safe.
	 */
	if (hello == TLS_MALFORMED || (hello == TLS_OTHER_PROTOCOL && subject.port == HTTPS_PORT && !isprint(data[0])))
		return fail_inspection(&subject, "bad-tls-hello");
	if (hello == TLS_NAMELESS && subject.port == HTTPS_PORT)
		return fail_inspection(&subject, "no-tls-server-name");
	return INSPECTION_PASSED;
}

/* Private addresses are dialled directly. A name that has no address here may have one at the proxy. */
static bool is_behind_proxy(const struct connection *connection)
{
	const struct addresses *found = &connection->dial.addresses;
	const struct address *first = found->count ? found->items : NULL;

	return gateway.proxy && (!first || address_class(*first) == ADDRESS_PUBLIC) &&
	       !proxy_is_bypassed(gateway.proxy, connection->subject.name, first, connection->subject.port);
}

static bool may_tunnel(const struct connection *connection)
{
	return is_behind_proxy(connection) && gateway.proxy->https;
}

/* Whether the connection goes to the proxy for plain HTTP, if that is what the client turns out to speak. */
static bool may_forward(const struct connection *connection)
{
	return is_behind_proxy(connection) && gateway.proxy->http && !connection->route &&
	       connection->subject.port != HTTPS_PORT;
}

static void tunnel_or_dial(struct connection *connection)
{
	const struct pattern target = subject_pattern(&connection->subject);

	connection->relay.inspect = inspect_hello;
	if (may_tunnel(connection))
		upstream_tunnel(&connection->dial, &target);
	else
		connection_dial(connection, home_side());
}

/* A wrong guess is safe, since either way leads only to the host and port that have been judged. */
static void on_first_bytes(int client, short what, void *argument)
{
	struct connection *connection = argument;
	char start[FIRST_BYTES_MAX + 1] = "";

	if (what & EV_READ && recv(client, start, FIRST_BYTES_MAX, MSG_PEEK) > 0 && request_is_plain_http(start)) {
		connection->carry = exchange_with_proxy;
		upstream_connect(&connection->dial);
	} else {
		tunnel_or_dial(connection);
	}
}

static void go_out(struct connection *connection)
{
	int wait = connection->subject.port == HTTP_PORT ? HTTP_PORT_WAIT_MILLISECONDS : OTHER_PORT_WAIT_MILLISECONDS;

	if (may_forward(connection))
		wait_once(connection->client, EV_READ, wait, on_first_bytes, connection);
	else
		tunnel_or_dial(connection);
}

static const char *reason_against(struct address address, enum verdict verdict)
{
	if (verdict == VERDICT_DENIED)
		return reason_of(verdict);
	return address_class(address) == ADDRESS_LOCAL ? "local-address" : REFUSED_PRIVATE;
}

static enum verdict judge_name(const struct connection *connection, const struct host_name *name)
{
	enum verdict verdict = rules_judge_name(&gateway.rules, name, connection->subject.port);

	return connection->route && verdict != VERDICT_DENIED ? VERDICT_ALLOWED : verdict;
}

static void on_resolved(struct name_waiter *waiter, const struct name *name)
{
	struct connection *connection = container_of(waiter, struct connection, waiter);
	const struct addresses *found = &name->resolution.addresses;
	uint16_t port = connection->subject.port;
	enum verdict by_name = judge_name(connection, &name->host);
	const char *reason = NULL;

	for (size_t i = 0; i < found->count; i++) {
		enum verdict verdict = rules_judge_address(&gateway.rules, found->items[i], port, by_name);

		if (verdict_allows(verdict)) {
			addresses_add(&connection->dial.addresses, found->items[i]);
		} else if (!reason) {
			reason = reason_against(found->items[i], verdict);
			connection->address = found->items[i];
		}
	}

	/* A proxy picks among the addresses itself, so if a proxy may be used, every address must pass. */
	if (reason && (!connection->dial.addresses.count || may_tunnel(connection) || may_forward(connection))) {
		connection->subject.address = &connection->address;
		connection_refuse(connection, reason);
	} else {
		go_out(connection);
	}
}

static void serve_name(struct connection *connection, const struct host_name *name)
{
	enum verdict verdict = judge_name(connection, name);

	connection->subject.name = name;
	connection->waiter.done = on_resolved;
	if (verdict_allows(verdict))
		names_resolve(name, &connection->waiter);
	else
		connection_refuse(connection, reason_of(verdict));
}

/* A program that finds a name in /etc/hosts sends no DNS query, and connects to the real address. */
static enum verdict judge_by_hosts_file(struct connection *connection)
{
	void *mark = arena_mark();
	struct host_names names = hosts_find_names(connection->address);
	uint16_t port = connection->subject.port;
	enum verdict verdict = VERDICT_UNLISTED;

	list_each (name, names) {
		enum verdict by_name = rules_judge_name(&gateway.rules, name, port);

		if (name != names.items && !verdict_allows(by_name))
			continue;
		verdict = rules_judge_address(&gateway.rules, connection->address, port, by_name);
		connection->listed_name = *name;
		connection->subject.name = &connection->listed_name;
		if (verdict_allows(verdict))
			break;
	}
	arena_release(mark);
	return verdict;
}

static void serve_address(struct connection *connection)
{
	struct address address = connection->address;
	enum verdict verdict = rules_judge_address(&gateway.rules, address, connection->subject.port, VERDICT_UNLISTED);

	connection->subject.address = &connection->address;
	if (verdict == VERDICT_UNLISTED)
		verdict = connection->route ? VERDICT_ALLOWED : judge_by_hosts_file(connection);

	if (verdict_allows(verdict)) {
		addresses_add(&connection->dial.addresses, address);
		go_out(connection);
	} else if (address_class(address) == ADDRESS_LOCAL) {
		connection_refuse(connection, reason_against(address, verdict));
	} else {
		connection_refuse(connection, reason_of(verdict));
	}
}

static int original_destination(int client, union socket_address *destination)
{
	socklen_t size = sizeof(*destination);

	/* IPv6 has the same option under the same number. */
	if (getsockopt(client, SOL_IP, SO_ORIGINAL_DST, destination, &size) == 0)
		return 0;
	return getsockopt(client, SOL_IPV6, SO_ORIGINAL_DST, destination, &size);
}

void egress_serve(struct connection *connection, uint16_t unused)
{
	union socket_address destination;

	(void)unused;
	if (original_destination(connection->client, &destination) < 0) {
		connection_refuse(connection, "no-destination");
		return;
	}
	connection->address = address_of_socket(&destination.any);
	connection->subject.port = port_of_socket(&destination);

	/* Port 0 is refused, since the rules would read it as any port. */
	const struct name *name = names_find(connection->address);
	if (connection->subject.port == PORT_ANY)
		connection_refuse(connection, "no-destination");
	else if (name)
		serve_name(connection, &name->host);
	else
		serve_address(connection);
}

void egress_serve_granted(struct connection *connection, const struct pattern *server)
{
	connection->subject.forwarded_by = "secret";
	connection->subject.port = server->port;
	connection->address = server->network;
	if (server->kind == PATTERN_HOST)
		serve_name(connection, &server->name);
	else
		serve_address(connection);
}
