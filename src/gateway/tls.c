#include "gateway/tls.h"

#include <event2/bufferevent_ssl.h>
#include <glob.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <stdlib.h>

#include "gateway/gateway.h"
#include "util/arena.h"

static SSL_CTX *context;

/* OpenSSL would open these only when it needs one. */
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

int tls_prepare(void)
{
	const char *directories = getenv(X509_get_default_cert_dir_env());

	context = SSL_CTX_new(TLS_client_method());
	if (!context || !SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION) ||
	    !SSL_CTX_set_default_verify_file(context))
		return fail("set up TLS: %s", ERR_reason_error_string(ERR_get_error()));
	SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);

	/* HTTP's own framing tells the client whether a reply is whole. */
	SSL_CTX_set_options(context, SSL_OP_IGNORE_UNEXPECTED_EOF);

	/* Where a system has both, its directory repeats its file. */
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

struct bufferevent *tls_connect(int fd, const struct pattern *server)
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

bool tls_was_untrusted(struct bufferevent *stream)
{
	return SSL_get_verify_result(bufferevent_openssl_get_ssl(stream)) != X509_V_OK;
}
