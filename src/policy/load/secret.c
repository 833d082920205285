#include "policy/load/secret.h"

#include "libocispec/table.h"
#include "net/url.h"
#include "policy/load/values.h"

#define ALPHANUMERIC "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

/* The headers and URL variables that each provider's own client library uses. */
static const struct secret known[] = {
	{ "ANTHROPIC_API_KEY", .header = "x-api-key", .url_variable = "ANTHROPIC_BASE_URL" },
	{ "ANTHROPIC_AUTH_TOKEN", .url_variable = "ANTHROPIC_BASE_URL" },
	{ "CLAUDE_CODE_OAUTH_TOKEN", .url_variable = "ANTHROPIC_BASE_URL" },
	{ "OPENAI_API_KEY", .url_variable = "OPENAI_BASE_URL", .url_suffix = "/v1" },
	{ "CODEX_API_KEY", .url_variable = "OPENAI_BASE_URL", .url_suffix = "/v1" },
	{ "GEMINI_API_KEY", .header = "x-goog-api-key", .url_variable = "GOOGLE_GEMINI_BASE_URL" },
	{ "GITHUB_TOKEN", .url_variable = "GITHUB_API_URL" },
};

static const char *check_variable(const char *text)
{
	return *text && !text[strspn(text, ALPHANUMERIC "_")] ? NULL : "a name of letters, digits and \"_\"";
}

static const char *check_word(const char *text)
{
	return *text && !text[strspn(text, ALPHANUMERIC "_-")] ? NULL : "one word";
}

static const char *check_suffix(const char *text)
{
	return text[strspn(text, ALPHANUMERIC "/._-")] || (*text && *text != '/') ? "a path such as /v1" : NULL;
}

static const struct json_field secret_fields[] = {
	JSON_FIELD(secret, variable, "variable", .required = true),
	JSON_FIELD(secret, url, "url", .required = true),
	JSON_FIELD(secret, header, "header"),
	JSON_FIELD(secret, scheme, "scheme"),
	JSON_FIELD(secret, url_variable, "url-variable", .check = check_variable),
	JSON_FIELD(secret, url_suffix, "url-suffix", .check = check_suffix),
	JSON_FIELD(secret, file, "file"),
	JSON_FIELD(secret, optional, "optional"),
};
static const struct json_type secret_type = JSON_OBJECT(secret, secret_fields);

/* FOO_API_KEY goes with FOO_BASE_URL. */
static struct secret defaults_for(const char *variable)
{
	static const char *const endings[] = { "_API_KEY", "_API_TOKEN", "_KEY", "_TOKEN" };
	size_t stem = strlen(variable);

	array_each (secret, known)
		if (streq(secret->variable, variable))
			return *secret;
	array_each (ending, endings)
		if (stem == strlen(variable) && text_ends_with(variable, *ending))
			stem -= strlen(*ending);
	return (struct secret){ .url_variable = arena_printf("%.*s_BASE_URL", (int)stem, variable) };
}

int secret_complete(const char *directory, struct secret *secret)
{
	struct url url;

	if (url_parse(secret->url, &url) < 0)
		return -1;
	secret->url = url_text(&url);
	if (!secret->variable)
		return 0;

	if (check_variable(secret->variable))
		return fail("a secret's variable must be %s", check_variable(secret->variable));
	if ((secret->header && check_word(secret->header)) || (secret->scheme && check_word(secret->scheme)))
		return fail("a secret's header and scheme must each be one word");

	struct secret defaults = defaults_for(secret->variable);
	secret->url_variable = secret->url_variable ?: defaults.url_variable;
	secret->url_suffix = secret->url_suffix ?: defaults.url_suffix;
	secret->header = secret->header ?: defaults.header;
	if (!secret->header) {
		secret->header = "Authorization";
		secret->scheme = secret->scheme ?: "Bearer";
	}
	return secret->file ? value_make_absolute(directory, &secret->file) : 0;
}

static int store_secret(const char *directory, struct secret secret, struct setting *value)
{
	if (secret_complete(directory, &secret) < 0)
		return -1;
	value->text = arena_printf("%s=%s", secret.variable, secret.url);
	value->details = arena_copy(&secret, sizeof(secret));
	return 0;
}

int value_secret(struct setting *value)
{
	const char *equals = strchr(value->text, '=');

	/*
	 * The message of a failure quotes the value, and someone who mistook the syntax may have given the key itself.
	 */
	if (!equals) {
		value->text = "...";
		return fail("expected VAR=https://HOST[:PORT][/PATH]");
	}

	struct secret secret = { arena_copy(value->text, (size_t)(equals - value->text)), .url = equals + 1 };
	value->text = arena_printf("%s=...", secret.variable);
	return store_secret(NULL, secret, value);
}

int value_secret_object(const char *directory, const struct json_node *node, struct setting *value)
{
	struct secret secret = { 0 };

	if (json_decode_node(&secret_type, node, JSON_STRICT, &secret) < 0)
		return -1;
	if (store_secret(directory, secret, value) < 0)
		return fail_within("line %u", node->line);
	return 0;
}
