#include "net/proxy.h"

#include <ctype.h>

#include "net/url.h"

/* The lower-case variable wins, as in curl. */
static const char *variable(const char *lower, const char *upper)
{
	return text_empty(getenv(lower)) ? getenv(upper) : getenv(lower);
}

struct strings proxy_environment(void)
{
	static const char *const names[] = { "http_proxy",  "HTTP_PROXY", "https_proxy",
					     "HTTPS_PROXY", "no_proxy",   "NO_PROXY" };
	struct strings set = { 0 };

	array_each (name, names)
		if (getenv(*name))
			list_push(&set, arena_printf("%s=%s", *name, getenv(*name)));
	return set;
}

static size_t percent_decode(char *text)
{
	size_t size = 0;

	for (const char *at = text; *at; size++) {
		if (at[0] == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2])) {
			text[size] = (char)strtol((char[]){ at[1], at[2], '\0' }, NULL, 16);
			at += 3;
		} else {
			text[size] = *at;
			at++;
		}
	}
	return size;
}

static char *base64(const uint8_t *data, size_t size)
{
	static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	char *text = arena_alloc((size + 2) / 3 * 4 + 1);

	for (size_t at = 0; at < size; at += 3) {
		uint32_t group = 0;

		for (size_t i = 0; i < 3; i++)
			group = group << 8 | (at + i < size ? data[at + i] : 0);
		for (size_t i = 0; i < 4; i++)
			text[at / 3 * 4 + i] = (char)(at + i <= size ? digits[group >> (18 - 6 * i) & 63] : '=');
	}
	return text;
}

/* An entry covers its subdomains and every port, as a deny rule does. Like other programs, we skip a malformed entry.
 */
static void add_bypass(struct rules *bypassed, const char *entry)
{
	entry += strspn(entry, "*.");
	(void)rules_add(bypassed, RULE_DENY, entry);
	(void)rules_add(bypassed, RULE_DENY, arena_printf("*.%s", entry));
}

/* Leaves *server alone if neither spelling of the variable is set. */
static int read_server(const char *lower, const char *upper, struct proxy_server **server)
{
	const char *url = variable(lower, upper);

	if (text_empty(url))
		return 0;

	char *authority = arena_strdup(strncasecmp(url, "http://", 7) == 0 ? url + 7 : url);
	char *at = strrchr(authority, '@');
	char *host = at ? at + 1 : authority;
	bool other_scheme = strstr(authority, "://") != NULL;
	struct pattern address;

	*strchrnul(host, '/') = '\0';
	if (other_scheme || pattern_parse(host, &address) < 0 || address.kind == PATTERN_SUBDOMAINS)
		return fail("%s is not http://[USER:PASSWORD@]HOST[:PORT]; correct it or unset it",
			    text_empty(getenv(lower)) ? upper : lower);
	if (!address.port)
		address.port = HTTP_PORT;

	*server = arena_new(struct proxy_server);
	(*server)->address = address;
	if (at) {
		*at = '\0';
		size_t size = percent_decode(authority);
		(*server)->authorization = arena_printf("Basic %s", base64((uint8_t *)authority, size));
	}
	return 0;
}

int proxy_from_environment(struct proxy **proxy)
{
	const char *no_proxy = variable("no_proxy", "NO_PROXY");
	struct proxy *found = arena_new(struct proxy);

	*proxy = NULL;
	if (streq(no_proxy, "*"))
		return 0;
	if (read_server("http_proxy", "HTTP_PROXY", &found->http) < 0 ||
	    read_server("https_proxy", "HTTPS_PROXY", &found->https) < 0)
		return -1;
	if (!found->http && !found->https)
		return 0;

	struct strings entries = strings_split(no_proxy ? no_proxy : "", ", \t");
	list_each (entry, entries)
		add_bypass(&found->bypassed, *entry);
	*proxy = found;
	return 0;
}

bool proxy_is_bypassed(const struct proxy *proxy, const struct host_name *name, const struct address *address,
		       uint16_t port)
{
	return (name && rules_judge_name(&proxy->bypassed, name, port) == VERDICT_DENIED) ||
	       (address && rules_judge_address(&proxy->bypassed, *address, port, VERDICT_UNLISTED) == VERDICT_DENIED);
}
