#include "gateway/request.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>

#include "net/gateway_protocol.h"
#include "util/list.h"
#include "util/text.h"

#define TOKEN_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789!#$%&'*+-.^_`|~"

static const struct refusal malformed = { "400 Bad Request", "malformed-request" };
static const struct refusal ambiguous = { "400 Bad Request", "ambiguous-framing" };
static const struct refusal other_route = { "403 Forbidden", "not-a-path" };
static const struct refusal other_path = { "403 Forbidden", "unlisted-path" };
static const struct refusal bad_method = { "405 Method Not Allowed", "tunnel-or-echo-method" };
static const struct refusal too_large = { "431 Request Header Fields Too Large", "head-too-large" };
static const struct refusal old_version = { "505 HTTP Version Not Supported", "not-http-1.1" };
static const struct refusal upgrade = { "426 Upgrade Required", "upgrade" };

/* clang-format off */
/* Some servers read "_" in a header's name as "-", so the patterns match both. */
static const char *const dropped_headers[] = {
	/* We write these headers ourselves, or they apply to one hop only. */
	"host", "content[-_]length", "transfer[-_]encoding", "connection", "keep-alive", "te", "trailer",
	"upgrade", "http2-settings", "proxy[-_]*",
	/* A front server may pick another site, path or method by these headers. */
	"forwarded", "x[-_]forwarded[-_]*", "x[-_]host", "x[-_]original[-_]*", "x[-_]rewrite[-_]url",
	"x[-_]http[-_]host[-_]override", "x[-_]http[-_]method*", "x[-_]method[-_]override",
};
/* clang-format on */

/* Returns -1, which stops the parser when a callback returns it. */
static int refuse(struct requests *requests, const struct refusal *refusal)
{
	requests->refusal = refusal;
	return -1;
}

static void add(struct evbuffer *buffer, const char *data, size_t size)
{
	if (evbuffer_add(buffer, data, size) < 0)
		abort();
}

/* Ends the buffer with a NUL. Returns NULL if it holds a control character other than a tab. */
static const char *text_of(struct evbuffer *buffer)
{
	size_t size = evbuffer_get_length(buffer);

	add(buffer, "", 1);
	const unsigned char *text = evbuffer_pullup(buffer, -1);
	for (size_t i = 0; text && i < size; i++)
		if ((text[i] < ' ' && text[i] != '\t') || text[i] == 0x7f)
			return NULL;
	return (const char *)text;
}

static void clear(struct evbuffer *buffer)
{
	evbuffer_drain(buffer, evbuffer_get_length(buffer));
}

static bool is_dropped(const struct route *route, const char *name, const char *value)
{
	array_each (pattern, dropped_headers)
		if (fnmatch(*pattern, name, FNM_CASEFOLD) == 0)
			return true;
	return (route->header && strcasecmp(name, route->header) == 0) || strstr(value, SECRET_PLACEHOLDER);
}

static int judge_header(struct requests *requests, const char *name, const char *value)
{
	if (text_empty(name) || name[strspn(name, TOKEN_CHARACTERS)] || !value)
		return refuse(requests, &malformed);

	if (strcasecmp(name, "transfer-encoding") == 0) {
		if (requests->chunked || strcasecmp(value, "chunked") != 0)
			return refuse(requests, &ambiguous);
		requests->chunked = true;
	}

	/* Java offers an upgrade to HTTP/2 with every request, and works as well when the offer is dropped. */
	if (strcasecmp(name, "upgrade") == 0 && !streq(value, "h2c"))
		return refuse(requests, &upgrade);

	if (!is_dropped(requests->route, name, value))
		evbuffer_add_printf(requests->headers, "%s: %s\r\n", name, value);
	return 0;
}

/* Escaped dots and percent signs are refused too, since a server may decode a path twice before it resolves "..". */
static bool stays_below(const char *target, const char *base)
{
	static const char *const climbing[] = { "..", "%2e", "%25" };
	size_t length = strlen(base) - text_ends_with(base, "/"), end = strcspn(target, "?");

	if (!*base)
		return true;
	array_each (sign, climbing) {
		const char *found = strcasestr(target, *sign);

		if (found && found < target + end)
			return false;
	}
	return strncmp(target, base, length) == 0 && (length == end || target[length] == '/');
}

/*
 * A server may leave the body of a GET unread and parse it as the next request. That forged request could take our
 * next head, with the credential, as its own body.
 */
static bool has_needless_body(const llhttp_t *parser)
{
	bool body = parser->flags & F_CHUNKED || (parser->flags & F_CONTENT_LENGTH && parser->content_length);

	return body && (parser->method == HTTP_GET || parser->method == HTTP_HEAD || parser->method == HTTP_OPTIONS);
}

static int judge_request(struct requests *requests, const char *target)
{
	const llhttp_t *parser = &requests->parser;
	const int oldest_minor_version = requests->route->to_proxy ? 0 : 1;
	const bool parser_saw_chunked = parser->flags & F_CHUNKED;

	if (parser->method == HTTP_CONNECT || parser->method == HTTP_TRACE)
		return refuse(requests, &bad_method);
	if (parser->http_major != 1 || parser->http_minor < oldest_minor_version || parser->http_minor > 1)
		return refuse(requests, &old_version);
	if (!target || strpbrk(target, " \t"))
		return refuse(requests, &malformed);
	if (target[0] != '/')
		return refuse(requests, &other_route);
	if (!stays_below(target, requests->route->url.path))
		return refuse(requests, &other_path);
	if (requests->chunked != parser_saw_chunked || has_needless_body(parser))
		return refuse(requests, &ambiguous);

	/* HTTP/1.0 has no chunks, so its receiver would not know where the body ends. */
	if (requests->chunked && (parser->flags & F_CONTENT_LENGTH || parser->http_minor == 0))
		return refuse(requests, &ambiguous);
	return 0;
}

static void write_head(struct requests *requests, const char *target)
{
	const llhttp_t *parser = &requests->parser;
	const struct route *route = requests->route;
	struct evbuffer *output = requests->output;

	evbuffer_add_printf(output, "%s ", llhttp_method_name(parser->method));
	if (route->to_proxy)
		evbuffer_add_printf(output, "http://%s", route->url.authority);
	evbuffer_add_printf(output, "%s HTTP/1.%d\r\nHost: %s\r\n", target, parser->http_minor, route->url.authority);
	if (route->header)
		evbuffer_add_printf(output, "%s: %s\r\n", route->header, route->credential);
	if (requests->chunked)
		evbuffer_add_printf(output, "Transfer-Encoding: chunked\r\n");
	if (parser->flags & F_CONTENT_LENGTH)
		evbuffer_add_printf(output, "Content-Length: %" PRIu64 "\r\n", parser->content_length);
	if (route->to_proxy || !llhttp_should_keep_alive(parser))
		evbuffer_add_printf(output, "Connection: close\r\n");
	evbuffer_add_buffer(output, requests->headers);
	add(output, "\r\n", 2);
}

/* llhttp does not limit the size of a head, so we do. Trailers, the fields after a chunked body, are dropped. */
static int collect(struct requests *requests, struct evbuffer *buffer, const char *data, size_t size)
{
	if (requests->in_body)
		return 0;
	requests->head_size += size;
	if (requests->head_size > REQUEST_HEAD_MAX)
		return refuse(requests, &too_large);
	add(buffer, data, size);
	return 0;
}

static int on_target(llhttp_t *parser, const char *data, size_t size)
{
	struct requests *requests = parser->data;

	return collect(requests, requests->target, data, size);
}

static int on_name(llhttp_t *parser, const char *data, size_t size)
{
	struct requests *requests = parser->data;

	return collect(requests, requests->name, data, size);
}

static int on_value(llhttp_t *parser, const char *data, size_t size)
{
	struct requests *requests = parser->data;

	return collect(requests, requests->value, data, size);
}

static int on_header_end(llhttp_t *parser)
{
	struct requests *requests = parser->data;

	if (requests->in_body)
		return 0;
	requests->head_size += strlen(": \r\n");

	int result = judge_header(requests, text_of(requests->name), text_of(requests->value));
	clear(requests->name);
	clear(requests->value);
	return result;
}

static int on_head_end(llhttp_t *parser)
{
	struct requests *requests = parser->data;
	const char *target = text_of(requests->target);

	if (judge_request(requests, target) < 0)
		return -1;
	write_head(requests, target);
	clear(requests->target);
	requests->in_body = true;
	return 0;
}

static int on_body(llhttp_t *parser, const char *data, size_t size)
{
	struct requests *requests = parser->data;

	/* An empty chunk would end the body. */
	if (size == 0)
		return 0;
	if (requests->chunked)
		evbuffer_add_printf(requests->output, "%zx\r\n", size);
	add(requests->output, data, size);
	if (requests->chunked)
		add(requests->output, "\r\n", 2);
	return 0;
}

static int on_request_end(llhttp_t *parser)
{
	struct requests *requests = parser->data;

	if (requests->chunked)
		evbuffer_add_printf(requests->output, "0\r\n\r\n");
	requests->in_body = false;
	requests->chunked = false;
	requests->head_size = 0;
	requests->complete = requests->route->to_proxy;
	return requests->complete ? HPE_PAUSED : 0;
}

static const llhttp_settings_t callbacks = {
	.on_url = on_target,
	.on_header_field = on_name,
	.on_header_value = on_value,
	.on_header_value_complete = on_header_end,
	.on_headers_complete = on_head_end,
	.on_body = on_body,
	.on_message_complete = on_request_end,
};

static const struct refusal *refusal_of(llhttp_errno_t error)
{
	switch (error) {
	case HPE_INVALID_CONTENT_LENGTH:
	case HPE_UNEXPECTED_CONTENT_LENGTH:
	case HPE_INVALID_TRANSFER_ENCODING:
	case HPE_INVALID_CHUNK_SIZE:
		return &ambiguous;
	default:
		return &malformed;
	}
}

const struct refusal *requests_feed(struct requests *requests, const char *data, size_t size)
{
	llhttp_t *parser = &requests->parser;
	const char *end = data + size;

	if (requests->refusal || requests->complete)
		return requests->refusal;

	/* The parser pauses after a request that offered an upgrade. We dropped the offer, so HTTP/1.1 goes on. */
	llhttp_errno_t error = llhttp_execute(parser, data, size);
	while (error == HPE_PAUSED_UPGRADE) {
		data = llhttp_get_error_pos(parser);
		llhttp_resume_after_upgrade(parser);
		error = llhttp_execute(parser, data, (size_t)(end - data));
	}
	if (error != HPE_OK && !requests->complete && !requests->refusal)
		requests->refusal = refusal_of(error);
	return requests->refusal;
}

bool request_is_plain_http(const char *start)
{
	const char *after_method = start + strspn(start, "ABCDEFGHIJKLMNOPQRSTUVWXYZ-");

	if (after_method == start || !text_after(after_method, " /") || strcasestr(start, "\nUpgrade: websocket"))
		return false;

	/* The bytes may end within a long target. */
	const char *after_target = after_method + 1 + strcspn(after_method + 1, " \r\n");
	return !*after_target || text_after(after_target, " HTTP/1.");
}

void requests_begin(struct requests *requests, const struct route *route, struct evbuffer *output)
{
	*requests = (struct requests){ .route = route,
				       .output = output,
				       .target = evbuffer_new(),
				       .name = evbuffer_new(),
				       .value = evbuffer_new(),
				       .headers = evbuffer_new() };
	if (!requests->target || !requests->name || !requests->value || !requests->headers)
		abort();
	llhttp_init(&requests->parser, HTTP_REQUEST, &callbacks);
	requests->parser.data = requests;
}

void requests_end(struct requests *requests)
{
	evbuffer_free(requests->target);
	evbuffer_free(requests->name);
	evbuffer_free(requests->value);
	evbuffer_free(requests->headers);
}
