#include "git/config.h"

#include <ctype.h>

#include "util/arena.h"
#include "util/text.h"

struct parser {
	struct bytes text;
	size_t at;
	char *scratch; /* as large as the text */
	const char *section, *subsection;
};

/* The end of the text reads as line breaks, and so does CRLF as one. */
static char next(struct parser *parser)
{
	if (parser->at >= parser->text.size)
		return '\n';

	const char *byte = parser->text.data + parser->at++;
	if (*byte != '\r' || parser->at == parser->text.size || byte[1] != '\n')
		return *byte;
	parser->at++;
	return '\n';
}

/* Not isspace: git leaves out form feeds and vertical tabs. */
static bool is_space(char byte)
{
	return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n';
}

static bool is_name_byte(char byte)
{
	return isalnum((unsigned char)byte) || byte == '-';
}

static void skip_line(struct parser *parser)
{
	while (next(parser) != '\n')
		continue;
}

static bool read_subsection(struct parser *parser, char byte)
{
	size_t length = 0;

	while (is_space(byte) && byte != '\n')
		byte = next(parser);
	if (byte != '"')
		return false;

	while ((byte = next(parser)) != '"') {
		if (byte == '\\')
			byte = next(parser);
		if (byte == '\n')
			return false;
		parser->scratch[length++] = byte;
	}

	const char *quoted = arena_copy(parser->scratch, length);
	parser->subsection = parser->subsection ? arena_printf("%s.%s", parser->subsection, quoted) : quoted;
	return next(parser) == ']';
}

/* [section], [section "subsection"], or the old [section.subsection]. */
static bool read_header(struct parser *parser)
{
	const size_t start = parser->at;
	size_t length = 0;
	char byte;

	while (is_name_byte(byte = next(parser)) || byte == '.')
		parser->scratch[length++] = (char)tolower((unsigned char)byte);

	char *rest = arena_copy(parser->scratch, length);
	parser->section = strsep(&rest, ".");
	parser->subsection = rest;
	return length > 0 && (byte == ']' || (is_space(byte) && read_subsection(parser, byte))) &&
	       parser->at - start <= GIT_CONFIG_HEADER_MAX;
}

static const char *read_value(struct parser *parser)
{
	static const char letters[] = "tbn\\\"", meanings[] = "\t\b\n\\\"";
	size_t length = 0, kept = 0;
	bool quoted = false;

	for (char byte; (byte = next(parser)) != '\n';) {
		if (!quoted && (byte == '#' || byte == ';')) {
			skip_line(parser);
			break;
		}
		if (!quoted && is_space(byte)) {
			if (length)
				parser->scratch[length++] = ' ';
			continue;
		}

		if (byte == '"') {
			quoted = !quoted;
		} else if (byte != '\\') {
			parser->scratch[length++] = byte;
		} else if ((byte = next(parser)) != '\n') {
			const char *letter = strchr(letters, byte);
			if (!letter)
				return NULL;
			parser->scratch[length++] = meanings[letter - letters];
		}
		kept = length;
	}
	return quoted ? NULL : arena_copy(parser->scratch, kept);
}

static bool read_setting(struct parser *parser, char byte, struct git_settings *settings)
{
	struct git_setting setting = { parser->section, .subsection = parser->subsection, .start = parser->at - 1 };
	size_t length = 0;

	if (!parser->section || !isalpha((unsigned char)byte))
		return false;
	for (; is_name_byte(byte); byte = next(parser))
		parser->scratch[length++] = (char)tolower((unsigned char)byte);
	setting.name = arena_copy(parser->scratch, length);

	while (byte == ' ' || byte == '\t')
		byte = next(parser);
	if (byte != '\n' && (byte != '=' || !(setting.value = read_value(parser))))
		return false;

	setting.end = parser->at;
	list_push(settings, setting);
	return true;
}

static int refuse(const struct parser *parser)
{
	size_t line = 1;

	for (size_t i = 0; i + 1 < parser->at; i++)
		line += parser->text.data[i] == '\n';
	return fail("line %zu is not valid in a git configuration", line);
}

int git_config_parse(struct bytes text, struct git_settings *settings)
{
	struct parser parser = { text, .scratch = arena_alloc(text.size + 1) };

	*settings = (struct git_settings){ 0 };
	if (text.size && memchr(text.data, '\0', text.size))
		return fail("a git configuration cannot hold a NUL");
	parser.at = text.size - bytes_past_byte_order_mark(text).size;

	while (parser.at < text.size) {
		char byte = next(&parser);

		if (byte == '#' || byte == ';')
			skip_line(&parser);
		else if (!is_space(byte) &&
			 !(byte == '[' ? read_header(&parser) : read_setting(&parser, byte, settings)))
			return refuse(&parser);
	}
	return 0;
}

static int compare_texts(const char *a, const char *b)
{
	if (a == b)
		return 0;
	return a && b ? strcmp(a, b) : (a ? 1 : -1);
}

const char *git_config_value(struct git_settings settings, const char *section, const char *subsection,
			     const char *name)
{
	const char *value = NULL;

	list_each (setting, settings)
		if (streq(setting->name, name) && streq(setting->section, section) &&
		    !compare_texts(setting->subsection, subsection))
			value = setting->value;
	return value;
}

const char *git_setting_key(const struct git_setting *setting)
{
	if (!setting->subsection)
		return arena_printf("%s.%s", setting->section, setting->name);
	return arena_printf("%s.%s.%s", setting->section, setting->subsection, setting->name);
}

bool git_setting_is_include(const struct git_setting *setting)
{
	return streq(setting->name, "path") && streq(setting->section, setting->subsection ? "includeif" : "include");
}

int git_setting_compare(const void *a, const void *b)
{
	const struct git_setting *first = a, *second = b;
	int order = compare_texts(first->section, second->section);

	order = order ? order : compare_texts(first->subsection, second->subsection);
	order = order ? order : compare_texts(first->name, second->name);
	return order ? order : compare_texts(first->value, second->value);
}

static const char *quote(const char *text)
{
	char *quoted = arena_alloc(2 * strlen(text) + sizeof("\"\""));
	char *end = stpcpy(quoted, "\"");

	for (; *text; text++) {
		if (strchr("\"\\\n", *text))
			*end++ = '\\';
		*end++ = (char)(*text == '\n' ? 'n' : *text);
	}
	*end = '"';
	return quoted;
}

char *git_config_spell(struct git_settings settings)
{
	struct strings lines = { 0 };

	list_each (setting, settings) {
		const char *subsection = setting->subsection, *value = setting->value;

		if (setting == settings.items || compare_texts(setting->section, setting[-1].section) ||
		    compare_texts(subsection, setting[-1].subsection))
			list_push(&lines, arena_printf("[%s%s%s]\n", setting->section, subsection ? " " : "",
						       subsection ? quote(subsection) : ""));
		if (value && strpbrk(value, " \t\r\n\"\\#;"))
			value = quote(value);
		list_push(&lines, arena_printf("\t%s%s%s\n", setting->name, value ? " = " : "", value ? value : ""));
	}
	return strings_join(lines, "");
}

const char *git_config_append(const char *text, const char *lines)
{
	bool finished = !*text || (text_ends_with(text, "\n") && !text_ends_with(text, "\\\n") &&
				   !text_ends_with(text, "\\\r\n"));

	return *lines ? arena_printf("%s%s%s", text, finished ? "" : "\n\n", lines) : text;
}
