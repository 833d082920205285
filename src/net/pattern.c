#include "net/pattern.h"

int port_parse(const char *text, uint16_t *port)
{
	uint64_t number;

	if (!text_to_number(text, UINT16_MAX, &number) || number == 0)
		return fail("\"%s\" is not a port from 1 to 65535", text);
	*port = (uint16_t)number;
	return 0;
}

/* Ends `text` at `separator`, and returns what followed it. */
static char *cut(char *separator)
{
	if (!separator)
		return NULL;
	*separator = '\0';
	return separator + 1;
}

/* A colon begins the port if it is the only one, or if it follows a bracket or a prefix length. */
static char *cut_port(char *text)
{
	char *last = strrchr(text, ':');
	char *host_end = strpbrk(text, "]/");

	return last == strchr(text, ':') || (host_end && host_end < last) ? cut(last) : NULL;
}

static char *strip_brackets(char *text)
{
	if (text[0] != '[' || !text_ends_with(text, "]") || !strchr(text, ':'))
		return text;
	text[strlen(text) - 1] = '\0';
	return text + 1;
}

static int parse_length(const char *host, const char *length, struct pattern *pattern)
{
	unsigned skipped = strchr(host, ':') ? 0 : ADDRESS_IPV4_START;
	uint64_t bits;

	if (!text_to_number(length, ADDRESS_BITS - skipped, &bits))
		return fail("\"%s\" is not a prefix length from 0 to %u", length, ADDRESS_BITS - skipped);
	pattern->bits = skipped + (unsigned)bits;
	pattern->network = address_prefix(pattern->network, pattern->bits);
	return 0;
}

int pattern_parse(const char *text, struct pattern *pattern)
{
	char copy[sizeof("*..:65535") + HOST_NAME_LENGTH_MAX];

	*pattern = (struct pattern){ 0 };
	if (strstr(text, "://"))
		return fail("\"%s\" is a URL; give its HOST or HOST:PORT alone", text);
	if (strchr(text, ','))
		return fail("\"%s\" is a list; give each host by itself", text);
	if (!memccpy(copy, text, '\0', sizeof(copy)))
		return fail("\"%.40s...\" is longer than a host name can be", text);

	const char *port = cut_port(copy);
	char *host = strip_brackets(copy);
	const char *length = cut(strchr(host, '/'));
	const char *domain = text_after(host, "*.");
	const char *name = domain ? domain : host;

	if (address_parse(host, &pattern->network)) {
		pattern->kind = PATTERN_NETWORK;
		pattern->bits = ADDRESS_BITS;
		if (length && parse_length(host, length, pattern) < 0)
			return -1;
	} else if (!length && host_name_parse(name, strlen(name), &pattern->name)) {
		pattern->kind = domain ? PATTERN_SUBDOMAINS : PATTERN_HOST;
	} else {
		return fail("\"%s\" is not HOST[:PORT], *.DOMAIN[:PORT] or CIDR[:PORT] (write names in ASCII)", text);
	}
	return port ? port_parse(port, &pattern->port) : 0;
}

static char *network_text(const struct pattern *pattern)
{
	bool ipv4 = address_family(pattern->network) == AF_INET;
	struct address_text address = address_text(pattern->network);

	if (pattern->bits < ADDRESS_BITS)
		return arena_printf("%s/%u", address.text, pattern->bits - (ipv4 ? ADDRESS_IPV4_START : 0));
	return arena_printf(!ipv4 && pattern->port ? "[%s]" : "%s", address.text);
}

char *pattern_text(const struct pattern *pattern)
{
	char *host;

	if (pattern->kind == PATTERN_NETWORK)
		host = network_text(pattern);
	else
		host = arena_printf("%s%s", pattern->kind == PATTERN_SUBDOMAINS ? "*." : "", pattern->name.text);
	return pattern->port ? arena_printf("%s:%u", host, pattern->port) : host;
}
