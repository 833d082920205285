/*
 * Whatever a sandbox sends, the server gets well-formed requests for its own host, each with the secret once.
 * A proxy gets one request at most.
 * The output is checked by a reader of its own, which takes nothing but the one spelling that we write.
 */
#include "gateway/request.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define OURS "\r\nHost: api.test\r\nx-key: secret\r\n"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Returns false if the output ends there, as it may within a body. */
static bool skip(const char **at, const char *end, unsigned long long size)
{
	if (size > (size_t)(end - *at))
		return false;
	*at += size;
	return true;
}

static void expect(const char **at, const char *text)
{
	assert(strncmp(*at, text, strlen(text)) == 0);
	*at += strlen(text);
}

static void read_other_headers(const char **at)
{
	static const char *const forbidden[] = { "host:", "x-key:", "content-length:", "transfer-encoding:",
						 "upgrade:" };

	while (**at != '\r') {
		for (size_t i = 0; i < sizeof(forbidden) / sizeof(*forbidden); i++)
			assert(strncasecmp(*at, forbidden[i], strlen(forbidden[i])) != 0);
		assert(strcspn(*at, " \t\r\n:") > 0);
		*at += strcspn(*at, " \t\r\n:");
		expect(at, ": ");
		*at += strcspn(*at, "\r\n");
		expect(at, "\r\n");
	}
	expect(at, "\r\n");
}

static bool read_request(const char **at, const char *end, bool to_proxy)
{
	bool chunked = false;
	unsigned long long size = 0;

	assert(strncmp(*at, "CONNECT", 7) != 0 && strncmp(*at, "TRACE", 5) != 0);
	*at += strspn(*at, "ABCDEFGHIJKLMNOPQRSTUVWXYZ-_");
	expect(at, to_proxy ? " http://api.test/" : " /");
	*at += strcspn(*at, " \t\r\n");
	expect(at, " HTTP/1.");
	expect(at, to_proxy && **at == '0' ? "0" : "1");
	expect(at, OURS);
	if (strncmp(*at, "Transfer-Encoding:", 18) == 0) {
		expect(at, "Transfer-Encoding: chunked\r\n");
		chunked = true;
	} else if (strncmp(*at, "Content-Length: ", 16) == 0) {
		size = strtoull(*at + 16, (char **)at, 10);
		expect(at, "\r\n");
	}
	if (to_proxy)
		expect(at, "Connection: close\r\n");
	read_other_headers(at);

	while (chunked && *at < end) {
		unsigned long long chunk = strtoull(*at, (char **)at, 16);

		expect(at, "\r\n");
		assert(skip(at, end, chunk));
		expect(at, "\r\n");
		chunked = chunk > 0;
	}
	return skip(at, end, size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size == 0)
		return 0;

	/* The first byte chooses the route, and the size of the pieces. */
	struct route route = { { .authority = "api.test", .path = data[0] & 1 ? "/v1" : "" },
			       "x-key",
			       "secret",
			       .to_proxy = data[0] & 0x80 };
	size_t piece = data[0] & 0x40 ? size : (data[0] >> 1 & 0xf) + 1U;
	struct evbuffer *output = evbuffer_new();
	struct requests requests;

	requests_begin(&requests, &route, output);
	for (size_t at = 1; at < size; at += piece)
		requests_feed(&requests, (const char *)data + at, MIN(piece, size - at));
	requests_end(&requests);

	size_t length = evbuffer_get_length(output);
	evbuffer_add(output, "", 1);
	const char *at = (const char *)evbuffer_pullup(output, -1), *end = at + length;
	while (at < end && read_request(&at, end, route.to_proxy))
		assert(!route.to_proxy || at == end);
	evbuffer_free(output);
	return 0;
}
