#include "gateway/egress.h"

#include <ctype.h>
#include <linux/netfilter_ipv4.h>

#include "net/gateway_protocol.h"
#include "net/tls_hello.h"
#include "util/arena.h"

enum {
	HTTPS_PORT = 443
};

static enum inspection fail_inspection(const struct subject *subject, const char *reason)
{
	report_refused(subject, reason);
	return INSPECTION_FAILED;
}

/* Many sites share an address, and its server goes by the name in the hello. */
static enum inspection inspect_hello(struct relay *relay, const uint8_t *data, size_t size)
{
	struct subject subject = container_of(relay, struct connection, relay)->subject;
	struct host_name server_name;
	enum tls_hello hello = tls_hello_parse(data, size, &server_name);

	/* To allow an address is to allow whatever lives there. */
	bool by_address = !subject.name;

	if (hello == TLS_INCOMPLETE)
		return INSPECTION_NEEDS_MORE;
	if (hello == TLS_NAMED) {
		enum verdict verdict = rules_judge_name(&gateway.rules, &server_name, subject.port);

		subject.name = &server_name;
		if (verdict == VERDICT_DENIED || (verdict == VERDICT_UNLISTED && !by_address))
			return fail_inspection(&subject, reason_of(verdict));
		return INSPECTION_PASSED;
	}
	if (by_address)
		return INSPECTION_PASSED;

	/* On 443 only text, such as SSH's greeting, is surely not TLS to a lenient server. */
	if (hello == TLS_MALFORMED || (hello == TLS_OTHER_PROTOCOL && subject.port == HTTPS_PORT && !isprint(data[0])))
		return fail_inspection(&subject, "bad-tls-hello");
	if (hello == TLS_NAMELESS && subject.port == HTTPS_PORT)
		return fail_inspection(&subject, "no-tls-server-name");
	return INSPECTION_PASSED;
}

/* Neighbours are reached directly. A name that has no address here may have one at the proxy. */
static bool takes_proxy(const struct connection *connection)
{
	const struct addresses *found = &connection->dial.addresses;
	const struct address *first = found->count ? found->items : NULL;

	return gateway.proxy && (!first || address_class(*first) == ADDRESS_PUBLIC) &&
	       !proxy_is_bypassed(gateway.proxy, connection->subject.name, first, connection->subject.port);
}

static void go_out(struct connection *connection)
{
	connection->relay.inspect = inspect_hello;
	if (takes_proxy(connection))
		connection_tunnel(connection);
	else
		connection_dial(connection, home_side());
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

	/* A proxy picks among the addresses itself, so with one every address must pass. */
	if (reason && (!connection->dial.addresses.count || takes_proxy(connection))) {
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

/* A program that finds a name in /etc/hosts never asks us, and comes with the real address. */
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
	} else {
		connection_refuse(connection, address_class(address) == ADDRESS_LOCAL ? reason_against(address, verdict)
										      : reason_of(verdict));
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

	/* To the rules, port 0 would mean any port. */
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
