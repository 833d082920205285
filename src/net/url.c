#include "net/url.h"

#define SCHEME "https://"
#define PATH_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789/-._~:@+,="

const char *url_authority(const struct pattern *server, uint16_t default_port)
{
	const char *host = server->name.text;

	if (server->kind == PATTERN_NETWORK)
		host = arena_printf(address_family(server->network) == AF_INET ? "%s" : "[%s]",
				    address_text(server->network).text);
	return server->port == default_port ? arena_strdup(host) : arena_printf("%s:%u", host, server->port);
}

int url_parse(const char *text, struct url *url)
{
	const char *rest = text_after(text, SCHEME);
	size_t length = rest ? strcspn(rest, "/") : 0;

	if (!rest || pattern_parse(arena_copy(rest, length), &url->server) < 0 ||
	    url->server.kind == PATTERN_SUBDOMAINS)
		return fail("expected " SCHEME "HOST[:PORT][/PATH], for one host and with no user name");

	const char *path = rest + length;
	if (path[strspn(path, PATH_CHARACTERS)] || strstr(path, "..") || strstr(path, "//"))
		return fail("expected a plain path after the host, with no query, escape or \"..\"");

	if (!url->server.port)
		url->server.port = HTTPS_PORT;
	url->authority = url_authority(&url->server, HTTPS_PORT);
	url->path = streq(path, "/") ? "" : path;
	return 0;
}

char *url_text(const struct url *url)
{
	return arena_printf(SCHEME "%s%s", url->authority, url->path);
}
