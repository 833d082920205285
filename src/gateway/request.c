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
/* To some servers "_" is "-". */
static const char *const dropped_headers[] = {
	/* Those that we write ourselves, or that belong to one hop. */
	"host", "content[-_]length", "transfer[-_]encoding", "connection", "keep-alive", "te", "trailer",
	"upgrade", "http2-settings", "proxy[-_]*",
	/* Those by which a front server may pick another site, path or method. */
	"forwarded", "x[-_]forwarded[-_]*", "x[-_]host", "x[-_]original[-_]*", "x[-_]rewrite[-_]url",
	"x[-_]http[-_]host[-_]override", "x[-_]http[-_]method*", "x[-_]method[-_]override",
};
/* clang-format on */

/* Is the parser's sign to stop. */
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

	/* Java offers HTTP/2 with every request, and does as well without. */
	if (strcasecmp(name, "upgrade") == 0 && !streq(value, "h2c"))
		return refuse(requests, &upgrade);

	if (!is_dropped(requests->route, name, value))
		evbuffer_add_printf(requests->headers, "%s: %s\r\n", name, value);
	return 0;
}

static int finish_header(struct requests *requests)
{
	if (!requests->has_value)
		return evbuffer_get_length(requests->name) ? refuse(requests, &malformed) : 0;

	int result = judge_header(requests, text_of(requests->name), text_of(requests->value));
	clear(requests->name);
	clear(requests->value);
	requests->has_value = false;
	return result;
}

/* A server may decode a path, even twice, before it takes out "..". */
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

/* A server may leave such a body unread and take it for a request, whose own body is then our next head. */
static bool has_needless_body(const struct http_parser *parser)
{
	bool body = parser->flags & F_CHUNKED || (parser->flags & F_CONTENTLENGTH && parser->content_length);

	return body && (parser->method == HTTP_GET || parser->method == HTTP_HEAD || parser->method == HTTP_OPTIONS);
}

static int judge_request(struct requests *requests, const char *target)
{
	const struct http_parser *parser = &requests->parser;

	if (parser->method == HTTP_CONNECT || parser->method == HTTP_TRACE)
		return refuse(requests, &bad_method);
	if (parser->http_major != 1 || parser->http_minor != 1)
		return refuse(requests, &old_version);
	if (!target || strpbrk(target, " \t"))
		return refuse(requests, &malformed);
	if (target[0] != '/')
		return refuse(requests, &other_route);
	if (!stays_below(target, requests->route->url.path))
		return refuse(requests, &other_path);
	if (requests->chunked != !!(parser->flags & F_CHUNKED) ||
	    (requests->chunked && parser->flags & F_CONTENTLENGTH) || has_needless_body(parser))
		return refuse(requests, &ambiguous);
	return 0;
}

static void write_head(struct requests *requests, const char *target)
{
	const struct http_parser *parser = &requests->parser;
	const struct route *route = requests->route;
	struct evbuffer *output = requests->output;

	evbuffer_add_printf(output, "%s %s HTTP/1.1\r\nHost: %s\r\n", http_method_str(parser->method), target,
			    route->url.authority);
	if (route->header)
		evbuffer_add_printf(output, "%s: %s\r\n", route->header, route->credential);
	if (requests->chunked)
		evbuffer_add_printf(output, "Transfer-Encoding: chunked\r\n");
	if (parser->flags & F_CONTENTLENGTH)
		evbuffer_add_printf(output, "Content-Length: %" PRIu64 "\r\n", parser->content_length);
	if (!http_should_keep_alive(parser))
		evbuffer_add_printf(output, "Connection: close\r\n");
	evbuffer_add_buffer(output, requests->headers);
	add(output, "\r\n", 2);
}

static int on_target(struct http_parser *parser, const char *data, size_t size)
{
	struct requests *requests = parser->data;

	add(requests->target, data, size);
	return 0;
}

/* Fields after a chunked body are left out. */
static int on_name(struct http_parser *parser, const char *data, size_t size)
{
	struct requests *requests = parser->data;

	if (requests->in_body)
		return 0;
	if (requests->has_value && finish_header(requests) < 0)
		return -1;
	add(requests->name, data, size);
	return 0;
}

static int on_value(struct http_parser *parser, const char *data, size_t size)
{
	struct requests *requests = parser->data;

	if (!requests->in_body) {
		requests->has_value = true;
		add(requests->value, data, size);
	}
	return 0;
}

static int on_head(struct http_parser *parser)
{
	struct requests *requests = parser->data;
	const char *target = text_of(requests->target);

	if (finish_header(requests) < 0 || judge_request(requests, target) < 0)
		return -1;
	write_head(requests, target);
	clear(requests->target);
	requests->in_body = true;
	return 0;
}

static int on_body(struct http_parser *parser, const char *data, size_t size)
{
	struct requests *requests = parser->data;

	if (requests->chunked)
		evbuffer_add_printf(requests->output, "%zx\r\n", size);
	add(requests->output, data, size);
	if (requests->chunked)
		add(requests->output, "\r\n", 2);
	return 0;
}

static int on_end(struct http_parser *parser)
{
	struct requests *requests = parser->data;

	if (requests->chunked)
		evbuffer_add_printf(requests->output, "0\r\n\r\n");
	requests->in_body = requests->chunked = false;
	return 0;
}

static const struct http_parser_settings callbacks = {
	.on_url = on_target,
	.on_header_field = on_name,
	.on_header_value = on_value,
	.on_headers_complete = on_head,
	.on_body = on_body,
	.on_message_complete = on_end,
};

static const struct refusal *refusal_of(enum http_errno error)
{
	switch (error) {
	case HPE_HEADER_OVERFLOW:
		return &too_large;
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
	/* The parser stops after a request that offered an upgrade. */
	while (size && !requests->refusal) {
		size_t taken = http_parser_execute(&requests->parser, &callbacks, data, size);

		if (requests->parser.http_errno != HPE_OK && !requests->refusal)
			requests->refusal = refusal_of(requests->parser.http_errno);
		data += taken;
		size -= taken;
	}
	return requests->refusal;
}

void requests_begin(struct requests *requests, const struct route *route, struct evbuffer *output)
{
	*requests = (struct requests){ route,
				       output,
				       .target = evbuffer_new(),
				       .name = evbuffer_new(),
				       .value = evbuffer_new(),
				       .headers = evbuffer_new() };
	if (!requests->target || !requests->name || !requests->value || !requests->headers)
		abort();
	http_parser_set_max_header_size(REQUEST_HEAD_MAX);
	http_parser_init(&requests->parser, HTTP_REQUEST);
	requests->parser.data = requests;
}

void requests_end(struct requests *requests)
{
	evbuffer_free(requests->target);
	evbuffer_free(requests->name);
	evbuffer_free(requests->value);
	evbuffer_free(requests->headers);
}
