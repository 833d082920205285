#include "net/proxy.h"

#include <ctype.h>
#include <stdlib.h>

#include "util/arena.h"
#include "util/text.h"

/* As in curl, the lower case wins. */
static const char *variable(const char *lower, const char *upper)
{
	return text_empty(getenv(lower)) ? getenv(upper) : getenv(lower);
}

struct strings proxy_environment(void)
{
	static const char *const names[] = { "https_proxy", "HTTPS_PROXY", "no_proxy", "NO_PROXY" };
	struct strings set = { 0 };

	array_each (name, names)
		if (getenv(*name))
			list_push(&set, arena_printf("%s=%s", *name, getenv(*name)));
	return set;
}

int proxy_from_environment(struct proxy **proxy)
{
	const char *url = variable("https_proxy", "HTTPS_PROXY");
	const char *no_proxy = variable("no_proxy", "NO_PROXY");

	*proxy = text_empty(url) || streq(no_proxy, "*") ? NULL : arena_new(struct proxy);
	return *proxy ? proxy_parse(url, no_proxy, *proxy) : 0;
}

static size_t percent_decode(char *text)
{
	size_t size = 0;

	for (const char *at = text; *at; size++) {
		bool escaped = at[0] == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2]);

		text[size] = (char)(escaped ? strtol((char[]){ at[1], at[2], '\0' }, NULL, 16) : *at);
		at += escaped ? 3 : 1;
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

/* An entry covers its subdomains, on every port, as a denial does. Like other programs we skip odd ones. */
static void add_bypass(struct rules *bypassed, const char *entry)
{
	entry += strspn(entry, "*.");
	(void)rules_add(bypassed, RULE_DENY, entry);
	(void)rules_add(bypassed, RULE_DENY, arena_printf("*.%s", entry));
}

int proxy_parse(const char *url, const char *no_proxy, struct proxy *proxy)
{
	char *authority = arena_strdup(strncasecmp(url, "http://", 7) == 0 ? url + 7 : url);
	char *at = strrchr(authority, '@');
	char *server = at ? at + 1 : authority;
	bool other_scheme = strstr(authority, "://") != NULL;

	*proxy = (struct proxy){ .authorization = "" };
	*strchrnul(server, '/') = '\0';
	if (other_scheme || pattern_parse(server, &proxy->server) < 0 || proxy->server.kind == PATTERN_SUBDOMAINS)
		return fail("HTTPS_PROXY is not http://[USER:PASSWORD@]HOST[:PORT]; correct it or unset it");
	if (!proxy->server.port)
		proxy->server.port = 80;

	if (at) {
		*at = '\0';
		size_t size = percent_decode(authority);
		proxy->authorization =
			arena_printf("Proxy-Authorization: Basic %s\r\n", base64((uint8_t *)authority, size));
	}

	struct strings entries = strings_split(no_proxy ? no_proxy : "", ", \t");
	list_each (entry, entries)
		add_bypass(&proxy->bypassed, *entry);
	return 0;
}

bool proxy_is_bypassed(const struct proxy *proxy, const struct host_name *name, const struct address *address,
		       uint16_t port)
{
	return (name && rules_judge_name(&proxy->bypassed, name, port) == VERDICT_DENIED) ||
	       (address && rules_judge_address(&proxy->bypassed, *address, port, VERDICT_UNLISTED) == VERDICT_DENIED);
}
