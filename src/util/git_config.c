#include "util/git_config.h"

#include <ctype.h>

#include "util/arena.h"
#include "util/text.h"

#define BLANKS " \t\r"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-."

/* Each piece is written over the text that it came from, which is never shorter, and then copied. */
struct parser {
	char *at;
};

static char *read_name(struct parser *parser)
{
	size_t length = strspn(parser->at, NAME_CHARACTERS);
	char *name = arena_copy(parser->at, length);

	for (char *letter = name; *letter; letter++)
		*letter = (char)tolower((unsigned char)*letter);
	parser->at += length;
	parser->at += strspn(parser->at, BLANKS);
	return name;
}

/* [section] or [section "subsection"] */
static const char *read_header(struct parser *parser)
{
	parser->at++;
	const char *section = read_name(parser);

	if (*parser->at == '"') {
		char *start = parser->at++, *end = start;

		for (; *parser->at && !strchr("\"\n", *parser->at); parser->at++) {
			parser->at += parser->at[0] == '\\' && parser->at[1] && parser->at[1] != '\n';
			*end++ = *parser->at;
		}
		section = arena_printf("%s.%.*s", section, (int)(end - start), start);
	}
	parser->at += strspn(parser->at, "\"]");
	return section;
}

static char unescape(char letter)
{
	return (char)(letter == 'n' ? '\n' : letter == 't' ? '\t' : letter == 'b' ? '\b' : letter);
}

static const char *read_value(struct parser *parser)
{
	char *start = parser->at++, *end = start, *kept = start;
	bool quoted = false;

	for (char *at; *(at = parser->at) && *at != '\n' && (quoted || !strchr("#;", *at)); parser->at++) {
		bool blank = !quoted && strchr(BLANKS, *at);

		if (*at == '"') {
			quoted = !quoted;
		} else if (*at == '\\' && at[1]) {
			parser->at += text_after(at + 1, "\r\n") ? 2 : 1;
			if (*parser->at != '\n')
				*end++ = unescape(*parser->at);
		} else if (!blank || end > start) {
			*end++ = *at;
		}
		if (!blank)
			kept = end;
	}
	return arena_copy(start, (size_t)(kept - start));
}

struct git_settings git_config_parse(const char *text)
{
	const char *unmarked = text_after(text, "\xef\xbb\xbf"), *section = "";
	struct parser parser = { arena_strdup(unmarked ? unmarked : text) };
	struct git_settings settings = { 0 };

	while (*(parser.at += strspn(parser.at, BLANKS "\n"))) {
		if (*parser.at == '[') {
			section = read_header(&parser);
		} else if (isalpha((unsigned char)*parser.at)) {
			const char *name = read_name(&parser);
			const char *value = *parser.at == '=' ? read_value(&parser) : "true";

			list_push(&settings, (struct git_setting){ section, name, value });
		} else {
			parser.at += strcspn(parser.at, "\n");
		}
	}
	return settings;
}

static const char *quote(const char *text)
{
	char *quoted = arena_alloc(2 * strlen(text) + sizeof("\"\"")), *end = quoted;

	*end++ = '"';
	for (; *text; text++) {
		if (strchr("\"\\\n", *text))
			*end++ = '\\';
		*end++ = (char)(*text == '\n' ? 'n' : *text);
	}
	*end = '"';
	return quoted;
}

char *git_config_format(struct git_settings settings)
{
	struct strings lines = { 0 };
	const char *section = NULL;

	list_each (setting, settings) {
		int length = (int)strcspn(setting->section, ".");
		const char *rest = setting->section + length;

		if (!streq(section, setting->section))
			list_push(&lines, arena_printf("[%.*s%s%s]\n", length, setting->section,
						       *rest ? " " : "", *rest ? quote(rest + 1) : ""));
		section = setting->section;
		list_push(&lines, arena_printf("\t%s = %s\n", setting->name, quote(setting->value)));
	}
	return strings_join(lines, "");
}
