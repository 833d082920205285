#include "jail/filter.h"

#include <ctype.h>
#include <fnmatch.h>

#include "util/arena.h"
#include "util/parse/toml.h"
#include "util/text.h"

#define SPACE " \t\r\n"
#define DIGITS "0123456789"
#define WORD DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

enum {
	TOKEN_LENGTH_MIN = 16,
	XML_DEPTH_MAX = 16,
};

static void put(struct buffer *buffer, const char *text)
{
	buffer_put(buffer, text, strlen(text));
}

static const char *text_of(struct buffer buffer)
{
	return buffer.bytes.data ?: "";
}

static char *trimmed(const char *text, size_t length)
{
	while (length && strchr(SPACE, text[length - 1]))
		length--;

	char *copy = arena_copy(text, length);
	return copy + strspn(copy, SPACE);
}

/* Some hosted registries put the token in the path. With a replacement the request fails, and goes nowhere else. */
static void put_path(struct buffer *out, const char *path)
{
	while (*path) {
		/* MyGet's token is a UUID, which elsewhere in a path is the harmless name of a project. */
		bool follows_auth = text_ends_with(text_of(*out), "/auth/");
		size_t length = strspn(path, follows_auth ? WORD "-_" : WORD) ?: 1;
		bool mixed = strcspn(path, DIGITS) < length && strspn(path, DIGITS) < length;

		if (length >= TOKEN_LENGTH_MIN && mixed)
			put(out, FILTER_PLACEHOLDER);
		else
			buffer_put(out, path, length);
		path += length;
	}
}

/* Skips USER:PASSWORD@. A colon with no port after it means that the password has an unescaped slash. */
static const char *host_of(const char *url)
{
	const char *login_end = memrchr(url, '@', strcspn(url, "/" SPACE));
	const char *colon = memchr(url, ':', strcspn(url, "/[,|" SPACE));

	if (!login_end && colon && !strchr("/?\"'<,|" SPACE, colon[1 + strspn(colon + 1, DIGITS)]))
		login_end = memrchr(url, '@', strcspn(url, SPACE));
	return login_end ? login_end + 1 : url;
}

/* Copies a URL from after its "://", and returns where it ends. Go separates URLs with a comma or a bar. */
static const char *put_url(struct buffer *out, const char *url)
{
	const char *host = host_of(url);
	size_t host_length = strcspn(host, "/?\"'<,|" SPACE), length = strcspn(host, "?\"'<,|" SPACE);

	buffer_put(out, host, host_length);
	put_path(out, arena_copy(host + host_length, length - host_length));
	return host + strcspn(host, "\"'<,|" SPACE);
}

static const char *without_logins(const char *text)
{
	struct buffer out = { 0 };

	for (const char *mark; (mark = strstr(text, "://"));) {
		const char *url = mark + strlen("://");

		buffer_put(&out, text, (size_t)(url - text));
		text = put_url(&out, url);
	}
	put(&out, text);
	return text_of(out);
}

const char *filter_glob(const char *entry, bool open_network)
{
	const char *glob = text_after(entry, "open:");

	if (!glob)
		return entry;
	return open_network ? glob : NULL;
}

static bool is_listed(const struct filter *filter, const char *key)
{
	list_each (entry, filter->keys) {
		const char *glob = filter_glob(*entry, filter->open_network);

		if (glob && fnmatch(text_after(glob, "!") ?: glob, key, 0) == 0)
			return *glob != '!';
	}
	return false;
}

/* A proxy may be written with no scheme, as USER:PASSWORD@HOST. */
const char *filter_value(struct filter *filter, const char *key, const char *value)
{
	const char *login_end = strrchr(value, '@');

	if (strcasestr(key, "proxy") && login_end && !strstr(value, "://"))
		value = login_end + 1;
	list_push(&filter->values, without_logins(value));
	return filter->values.items[filter->values.count - 1];
}

/* pip takes "_" for "-" in a key, and npm does not care. */
static bool is_listed_in_ini(const struct filter *filter, const char *key)
{
	return is_listed(filter, key) || is_listed(filter, strings_join(strings_split(key, "_"), "-"));
}

/* npm ends a value at a comment. */
static const char *ini_value(const char *text)
{
	size_t length = 0;

	while (text[length] && !(strchr("#;", text[length]) && length && isspace((unsigned char)text[length - 1])))
		length++;
	return trimmed(text, length);
}

/* Where a key ends. pip also writes "KEY: VALUE", while npm has colons within its keys. */
static size_t ini_key_length(const char *line)
{
	const char *colon = strstr(line, ": ");
	size_t length = strcspn(line, "=");

	return colon && colon < line + length ? (size_t)(colon - line) : length;
}

const char *filter_ini(struct filter *filter, const char *text)
{
	struct strings lines = strings_split(text_past_byte_order_mark(text), "\r\n");
	const char *section = NULL, *kept_key = NULL;
	struct buffer out = { 0 };

	list_each (written, lines) {
		const char *line = trimmed(*written, strlen(*written));
		size_t length = ini_key_length(line);

		if (strchr("#;", *line))
			continue;

		/* pip continues a list on indented lines. A line with a value is one of npm's keys, unless that is a
		 * query. */
		bool is_item = !line[length] || memchr(line, '?', length);
		if (isspace((unsigned char)**written) && *line != '[' && is_item) {
			if (kept_key)
				put(&out, arena_printf("\t%s\n", filter_value(filter, kept_key, ini_value(line))));
			continue;
		}

		const char *key = trimmed(line, length);
		kept_key = line[length] && is_listed_in_ini(filter, key) ? key : NULL;
		if (*line == '[')
			section = arena_printf("%.*s]\n", (int)strcspn(line, "]"), line);
		if (!kept_key)
			continue;
		put(&out, arena_printf("%s%s=%s\n", section ?: "", key,
				       filter_value(filter, key, ini_value(line + length + 1))));
		section = NULL;
	}
	return text_of(out);
}

/* Returns the statement that starts at `first` without logins, or NULL if any key in it is not listed. */
static const char *toml_statement(struct filter *filter, const struct toml_entry *first, const struct toml_entry *end)
{
	const char *statement = without_logins(first->statement);

	for (const struct toml_entry *entry = first; entry < end && (entry == first || !entry->statement); entry++) {
		const char *key = strings_join(entry->key, ".");

		if (entry->kind != TOML_SCALAR)
			continue;
		if (!is_listed(filter, key))
			return NULL;

		/* A login that is not in a URL, or is spelled with escapes, cannot be cut out of the statement. */
		const char *value = filter_value(filter, key, entry->text);
		if (!streq(value, entry->text) && (!strstr(statement, value) || strstr(statement, entry->text)))
			return NULL;
	}
	return statement;
}

const char *filter_toml(struct filter *filter, const char *text)
{
	struct buffer out = { 0 };
	const char *header = NULL;
	struct toml toml;

	if (toml_parse(bytes_from(text), &toml) < 0)
		return "";
	list_each (entry, toml) {
		if (entry->kind == TOML_HEADER) {
			header = arena_printf("%s\n", without_logins(entry->statement));
			continue;
		}

		size_t kept_before = filter->values.count;
		const char *statement =
			entry->statement ? toml_statement(filter, entry, toml.items + toml.count) : NULL;
		if (!statement || filter->values.count == kept_before)
			continue;
		put(&out, arena_printf("%s%s\n", header ?: "", statement));
		header = NULL;
	}
	return text_of(out);
}

/* Moves past `end`, or to the end of the text if that is missing. */
static const char *past(const char *text, const char *end)
{
	const char *found = strstr(text, end);

	return found ? found + strlen(end) : text + strlen(text);
}

/*
 * Reads an element's content and its end tag, and returns the part that is kept. `path` holds the names of the element
 * and its parents, and the top element's name is no part of a key. Attributes are dropped.
 */
static const char *xml_content(struct filter *filter, const char **cursor, struct strings path)
{
	struct buffer children = { 0 }, value = { 0 };
	bool has_children = false;

	while (**cursor && !text_after(*cursor, "</")) {
		const char *at = *cursor;

		if (*at != '<') {
			*cursor = strchrnul(at, '<');
			buffer_put(&value, at, (size_t)(*cursor - at));
		} else if (text_after(at, "<![CDATA[")) {
			*cursor = past(at, "]]>");
			buffer_put(&value, at, (size_t)(*cursor - at));
		} else {
			*cursor = past(at, text_after(at, "<!--") ? "-->" : ">");
			if (at[1] == '!' || at[1] == '?' || (*cursor)[-1] != '>' || (*cursor)[-2] == '/' ||
			    path.count == XML_DEPTH_MAX)
				continue;

			const char *name = arena_copy(at + 1, strcspn(at + 1, ">" SPACE));
			struct strings below = { 0 };
			list_append(&below, path);
			list_push(&below, name);
			has_children = true;

			const char *content = xml_content(filter, cursor, below);
			if (*content)
				put(&children, arena_printf("<%s>%s</%s>\n", name, content, name));
		}
	}
	*cursor = past(*cursor, ">");
	if (has_children || path.count < 2)
		return text_of(children);

	const char *key = strings_join(strings_from(path.items + 1), ".");
	return is_listed(filter, key) ? filter_value(filter, key, trimmed(text_of(value), value.bytes.size)) : "";
}

const char *filter_xml(struct filter *filter, const char *text)
{
	return xml_content(filter, &text, (struct strings){ 0 });
}
