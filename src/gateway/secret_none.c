/* Stands in for secret.c in the gateway that is linked without OpenSSL. */
#include "gateway/secret.h"

int secret_add(int fd)
{
	(void)fd;
	return fail("agent-runc-gateway cannot hold a secret; that takes agent-runc-gateway-tls");
}

void secret_serve(struct connection *connection, uint16_t port)
{
	(void)port;
	connection_refuse(connection, "no-destination");
}
