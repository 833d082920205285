#include "gateway/secret.h"

#include <event2/bufferevent_ssl.h>
#include <glob.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <stdlib.h>
#include <unistd.h>

#include "gateway/egress.h"
#include "gateway/exchange.h"
#include "libocispec/gateway.h"
#include "util/arena.h"

struct secret {
	uint16_t port;
	struct route route;
};

static struct LIST(struct secret) secrets;
static SSL_CTX *context;

/* OpenSSL would open the certificates in a directory only when it needs one, which a confined gateway cannot do. */
static void load_hashed_files(const char *directories)
{
	struct strings each = strings_split(directories, ":");
	glob_t found;

	list_each (directory, each) {
		if (glob(arena_printf("%s/*.[0-9]", *directory), 0, NULL, &found) == 0)
			for (size_t i = 0; i < found.gl_pathc; i++)
				SSL_CTX_load_verify_file(context, found.gl_pathv[i]);
		globfree(&found);
	}
}

static int tls_prepare(void)
{
	const char *directories = getenv(X509_get_default_cert_dir_env());

	context = SSL_CTX_new(TLS_client_method());
	if (!context || !SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION) ||
	    !SSL_CTX_set_default_verify_file(context))
		return fail("set up TLS: %s", ERR_reason_error_string(ERR_get_error()));
	SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);

	/* HTTP's own framing tells the client whether a reply is whole. */
	SSL_CTX_set_options(context, SSL_OP_IGNORE_UNEXPECTED_EOF);

	/* A system's default directory holds the same certificates as its default file, so one of them is enough. */
	if (directories || sk_X509_OBJECT_num(X509_STORE_get0_objects(SSL_CTX_get_cert_store(context))) == 0)
		load_hashed_files(directories ? directories : X509_get_default_cert_dir());
	ERR_clear_error();
	return 0;
}

static bool expect_server(SSL *tls, const struct pattern *server)
{
	if (server->kind == PATTERN_NETWORK)
		return X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(tls), address_text(server->network).text);
	return SSL_set1_host(tls, server->name.text) && SSL_set_tlsext_host_name(tls, server->name.text);
}

/* Takes over a connected socket. Nothing that is written to the result leaves until the server is verified. */
static struct bufferevent *tls_connect(int fd, const struct pattern *server)
{
	SSL *tls = SSL_new(context);

	if (!tls || !expect_server(tls, server))
		abort();

	struct bufferevent *stream = bufferevent_openssl_socket_new(gateway.events, fd, tls, BUFFEREVENT_SSL_CONNECTING,
								    BEV_OPT_CLOSE_ON_FREE | BEV_OPT_DEFER_CALLBACKS);
	if (!stream)
		abort();
	return stream;
}

static const struct refusal *handshake_refusal(struct bufferevent *server)
{
	static const struct refusal untrusted = { "502 Bad Gateway", "untrusted-certificate" };
	static const struct refusal no_tls = { "502 Bad Gateway", "tls-failed" };

	return SSL_get_verify_result(bufferevent_openssl_get_ssl(server)) == X509_V_OK ? &no_tls : &untrusted;
}

int secret_add(int fd)
{
	struct oci_secret_message message = { 0 };
	struct secret secret = { 0 };
	struct bytes text;

	if (fd_read_all(fd, "a secret", JSON_SIZE_MAX, &text) < 0 ||
	    json_decode(&oci_secret_message_type, text, &message) < 0 ||
	    url_parse(message.url, &secret.route.url) < 0 || (!secrets.count && tls_prepare() < 0))
		return -1;

	secret.port = message.port;
	secret.route.header = message.header;
	secret.route.credential = message.credential;
	list_push(&secrets, secret);
	return 0;
}

static void carry(struct connection *connection, int server)
{
	exchange_with_tls_server(connection, tls_connect(server, &connection->route->url.server), handshake_refusal);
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
