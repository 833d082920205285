#include "gateway/secret.h"

#include <unistd.h>

#include "gateway/egress.h"
#include "gateway/exchange.h"
#include "gateway/tls.h"
#include "libocispec/gateway.h"
#include "util/arena.h"

struct secret {
	uint16_t port;
	struct route route;
};

static struct LIST(struct secret) secrets;

int secret_add(int fd)
{
	struct oci_secret_order order = { 0 };
	struct secret secret = { 0 };
	struct bytes text;

	if (fd_read_all(fd, "a secret", JSON_SIZE_MAX, &text) < 0 ||
	    json_decode(&oci_secret_order_type, text, &order) < 0 || url_parse(order.url, &secret.route.url) < 0 ||
	    (!secrets.count && tls_prepare() < 0))
		return -1;

	secret.port = order.port;
	secret.route.header = order.header;
	secret.route.credential = order.credential;
	list_push(&secrets, secret);
	return 0;
}

static void carry(struct connection *connection, int server)
{
	exchange_start(connection, server, connection->route);
}

void secret_serve(struct connection *connection, uint16_t port)
{
	list_each (secret, secrets) {
		if (secret->port != port)
			continue;
		connection->route = &secret->route;
		connection->carry = carry;
		egress_serve_granted(connection, &secret->route.url.server);
		return;
	}
	connection_refuse(connection, "no-destination");
}
