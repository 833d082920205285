#include "git/logins.h"

#include <ctype.h>
#include <strings.h>

#include "util/arena.h"
#include "util/text.h"

#define BLANKS " \t\r\n"

/* No shorter comment can hold a login. */
enum {
	COMMENT_LENGTH_MIN = sizeof("#pass=")
};

/* One pass both finds logins and hides them, so that the two can never disagree. */
struct search {
	struct strings hidden; /* sorted */
	bool hides_all;
	struct strings *found; /* or NULL, if the caller only asks `found_any` */
	bool found_any;
};

/* A setting or a query parameter is a login if its name contains one of these. */
static const char *const secret_words[] = { "token",  "passw",   "passphrase", "secret",     "cookie",
					    "apikey", "api-key", "api_key",    "extraheader" };

/* Further names of query parameters, which are too short or too common to look for in the names of settings. */
static const char *const parameter_words[] = { "auth", "key", "sig", "pass", "pwd", "credential", "jwt" };

/* A value is a login if it contains one of these, as an alias that calls curl may. */
static const char *const secret_phrases[] = { "authorization:", "token:",      "cookie:",  "token=",
					      "password=",      "secret=",     "api_key=", "sshpass ",
					      "ghp_",           "github_pat_", "glpat-" };

static const char *const no_secrets[] = { "", "true", "false", "yes", "no", "on", "off", "0", "1" };

#define contains_any(text, words) contains_one_of(text, words, array_count(words))

static bool contains_one_of(const char *text, const char *const *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (strcasestr(text, words[i]))
			return true;
	return false;
}

/* Records a login, and returns whether it is to be hidden. */
static bool note(struct search *search, const char *login)
{
	search->found_any = true;
	if (search->found)
		list_push(search->found, arena_strdup(login));
	return search->hides_all || strings_sorted_contain(search->hidden, login);
}

/* Returns the "@" that ends the user and password at the start of `address`, or NULL. */
static char *end_of_user(char *address)
{
	const size_t length = strcspn(address, "/");
	char *at = memrchr(address, '@', length);
	const char *colon = memchr(address, ':', length);

	if (at || !colon || *address == '[')
		return at;

	/* If no port follows the colon, then a password does, with a slash in it that nobody escaped. */
	const bool has_port = colon + 1 + strspn(colon + 1, "0123456789") == address + length;
	return has_port ? NULL : strchr(address, '@');
}

/* A token may stand in place of the user's name, so the name is hidden too, except under ssh. */
static void hide_user(struct search *search, char *address, bool is_ssh)
{
	char *at = end_of_user(address);
	if (!at)
		return;

	char *start = is_ssh ? memchr(address, ':', (size_t)(at - address)) : address;
	if (!start)
		return;

	*at = '\0';
	const bool is_hidden = note(search, start);
	*at = '@';

	const char *rest = is_ssh ? at : at + 1;
	if (is_hidden)
		memmove(start, rest, strlen(rest) + 1);
}

static bool is_secret_parameter(char *parameter)
{
	char *equals = strchr(parameter, '=');
	if (!equals)
		return false;

	*equals = '\0';
	const bool is_secret = contains_any(parameter, secret_words) || contains_any(parameter, parameter_words);
	*equals = '=';
	return is_secret;
}

static void hide_parameters(struct search *search, char *address)
{
	char *end = strchr(address, '?');
	char separator = '?';

	if (!end)
		return;
	for (char *rest = end + 1; rest;) {
		char *parameter = strsep(&rest, "&");
		const size_t length = strlen(parameter);

		if (is_secret_parameter(parameter) && note(search, parameter))
			continue;
		*end++ = separator;
		memmove(end, parameter, length);
		end += length;
		separator = '&';
	}
	*end = '\0';
}

/* Whether the scheme that ends at `end` is ssh, git+ssh, ssh+git or the like. */
static bool is_ssh_scheme(const char *text, const char *end)
{
	for (const char *start = end; start > text && (isalnum((unsigned char)start[-1]) || start[-1] == '+'); start--)
		if (strncasecmp(start - 1, "ssh", strlen("ssh")) == 0)
			return true;
	return false;
}

/* A URL ends at a blank, or where the next one begins. Each is edited in place, since a text may hold millions. */
static const char *hide_in_urls(struct search *search, const char *text)
{
	const char *marker = text ? strstr(text, "://") : NULL;

	if (!marker || !strpbrk(marker, "@?"))
		return text;

	char *shown = arena_alloc(strlen(text) + 1), *address = shown;
	while (marker) {
		const char *start = marker + strlen("://"), *next = strstr(start, "://"), *end = start;

		while (*end && end != next && !strchr(BLANKS, *end))
			end++;

		address = mempcpy(address, text, (size_t)(start - text));
		*(char *)mempcpy(address, start, (size_t)(end - start)) = '\0';
		hide_user(search, address, is_ssh_scheme(text, marker));
		hide_parameters(search, address);
		address += strlen(address);
		text = end;
		marker = next;
	}
	memcpy(address, text, strlen(text) + 1);
	return shown;
}

/* A proxy needs no scheme, and neither does user:password@host:path. */
static const char *hide_in_bare_address(struct search *search, const char *name, const char *value)
{
	const char *at = strrchr(value, '@');
	const bool is_proxy = streq(name, "proxy");
	const bool is_url = text_ends_with(name, "url") || text_ends_with(name, "insteadof");

	if (!at || strstr(value, "://") || !(is_proxy || (is_url && strpbrk(at, ":/"))))
		return value;

	char *address = arena_strdup(value);
	hide_user(search, address, !is_proxy);
	return address;
}

static bool is_secret_name(const char *name)
{
	return contains_any(name, secret_words) || (text_ends_with(name, "pass") && !streq(name, "askpass"));
}

static bool is_login(const struct git_setting *setting)
{
	array_each (word, no_secrets)
		if (strcasecmp(setting->value, *word) == 0)
			return false;

	if (contains_any(setting->value, secret_phrases))
		return true;
	if (streq(setting->section, "credential") &&
	    (streq(setting->name, "helper") || streq(setting->name, "username")))
		return true;

	/* People choose the names of aliases freely. */
	return !streq(setting->section, "alias") && is_secret_name(setting->name);
}

static const char *hide_in_value(struct search *search, const struct git_setting *setting)
{
	return hide_in_bare_address(search, setting->name, hide_in_urls(search, setting->value));
}

/* Returns false if the whole setting is to be hidden. */
static bool hide_in_setting(struct search *search, struct git_setting *setting)
{
	struct git_setting bare = *setting;

	setting->subsection = hide_in_urls(search, setting->subsection);
	if (!setting->value)
		return true;
	setting->value = hide_in_value(search, setting);

	/* The logins in URLs can be cut out, so only the rest of the value can make the whole setting a login. */
	bare.value = hide_in_value(&(struct search){ .hides_all = true }, &bare);
	return !is_login(&bare) || !note(search, arena_printf("%s=%s", bare.name, bare.value));
}

/* A comment is a login if it has a secret's name, or a helper's, before an "=" or a ":". */
static void search_comment(struct search *search, const char *comment)
{
	const size_t length = strcspn(comment, "=:");
	char *name = arena_copy(comment, length);

	for (size_t i = length; i > 0 && strchr(BLANKS, name[i - 1]); i--)
		name[i - 1] = '\0';
	for (char *byte = name; *byte; byte++)
		*byte = (char)tolower((unsigned char)*byte);

	const bool is_proxy = text_ends_with(name, "proxy") && strchr(comment, '@');
	if (contains_any(comment, secret_phrases) ||
	    (comment[length] && (is_proxy || is_secret_name(name) || text_ends_with(name, "helper"))))
		note(search, comment);
}

struct strings git_logins_of(const char *text, struct git_settings settings)
{
	struct strings found = { 0 };
	struct search search = { .found = &found };

	list_each (setting, settings) {
		struct git_setting copy = *setting;

		hide_in_setting(&search, &copy);
	}

	/* Comments, and the headers of empty sections, are in no setting. */
	hide_in_urls(&search, text);
	for (const char *comment = strpbrk(text, "#;"); comment;) {
		const char *end = strchrnul(comment, '\n');

		if (end - comment >= COMMENT_LENGTH_MIN)
			search_comment(&search, arena_copy(comment, (size_t)(end - comment)));
		comment = strpbrk(end, "#;");
	}
	strings_sort_unique(&found);
	return found;
}

bool git_setting_hide_logins(struct git_setting *setting, struct strings logins)
{
	return !logins.count || hide_in_setting(&(struct search){ .hidden = logins }, setting);
}

const char *git_text_without_logins(const char *text)
{
	return hide_in_value(&(struct search){ .hides_all = true },
			     &(struct git_setting){ .name = "url", .value = text });
}

bool git_setting_has_login(const struct git_setting *setting)
{
	struct git_setting copy = *setting;
	struct search search = { 0 };

	hide_in_setting(&search, &copy);
	return search.found_any;
}

static bool have_any_in_common(struct strings some, struct strings sorted)
{
	list_each (item, some)
		if (strings_sorted_contain(sorted, *item))
			return true;
	return false;
}

const char *git_without_logins(const char *text, const char *real)
{
	struct git_settings settings, shown = { 0 };

	if (git_config_parse(bytes_from(real), &settings) < 0)
		return NULL;

	const struct strings logins = git_logins_of(real, settings);
	struct strings own = logins;
	if (!streq(text, real)) {
		if (git_config_parse(bytes_from(text), &settings) < 0)
			return NULL;
		own = git_logins_of(text, settings);
	}
	if (!have_any_in_common(own, logins))
		return text;

	list_each (setting, settings)
		if (git_setting_hide_logins(setting, logins))
			list_push(&shown, *setting);
	return git_config_spell(shown);
}
