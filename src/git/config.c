#include "git/config.h"

#include <ctype.h>
#include <stdlib.h>

#include "util/arena.h"
#include "util/text.h"

/* Every key repeats its header, so limits on the number and total size of keys keep a hostile file's cost linear. */
enum {
	SETTINGS_MAX = 1 << 17
};

struct parser {
	struct bytes text;
	size_t at;
	char *scratch;             /* as large as the text */
	struct git_setting header; /* what the next setting takes from the latest header */
	size_t size_of_keys;
};

/* Returns the next byte. CRLF reads as one line break, and the end of the text as endless ones. */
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

/* Unlike isspace, git does not count form feeds and vertical tabs. */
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

	const char *dotted = parser->header.subsection, *quoted = arena_copy(parser->scratch, length);
	parser->header.subsection = dotted ? arena_printf("%s.%s", dotted, quoted) : quoted;
	return next(parser) == ']';
}

/* Reads the rest of [section], [section "subsection"], or the old form [section.subsection]. */
static bool read_header(struct parser *parser)
{
	const size_t start = parser->at - 1;
	size_t length = 0;
	char byte = next(parser);

	for (; is_name_byte(byte) || byte == '.'; byte = next(parser))
		parser->scratch[length++] = (char)tolower((unsigned char)byte);
	if (!length)
		return false;

	char *rest = arena_copy(parser->scratch, length);
	parser->header.section = strsep(&rest, ".");
	parser->header.subsection = rest;
	if (byte != ']' && !(is_space(byte) && read_subsection(parser, byte)))
		return false;

	parser->header.header_start = start;
	parser->header.header_end = parser->at;
	return true;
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
	struct git_setting setting = parser->header;
	size_t length = 0;

	setting.start = parser->at - 1;
	if (!setting.section || !isalpha((unsigned char)byte))
		return false;
	for (; is_name_byte(byte); byte = next(parser))
		parser->scratch[length++] = (char)tolower((unsigned char)byte);
	setting.name = arena_copy(parser->scratch, length);

	while (byte == ' ' || byte == '\t')
		byte = next(parser);
	if (byte == '=')
		setting.value = read_value(parser);
	if (byte != '\n' && !setting.value)
		return false;

	setting.end = parser->at;
	parser->size_of_keys += setting.header_end - setting.header_start + length;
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
		return fail("a git configuration cannot contain a NUL byte");
	parser.at = text.size - bytes_past_byte_order_mark(text).size;

	while (parser.at < text.size) {
		char byte = next(&parser);
		bool valid = true;

		if (byte == '#' || byte == ';')
			skip_line(&parser);
		else if (byte == '[')
			valid = read_header(&parser);
		else if (!is_space(byte))
			valid = read_setting(&parser, byte, settings);

		if (!valid)
			return refuse(&parser);
		if (settings->count > SETTINGS_MAX || parser.size_of_keys > GIT_CONFIG_SIZE_MAX)
			return fail("a git configuration has too many settings; remove some");
	}
	return 0;
}

static int compare_texts(const char *a, const char *b)
{
	if (a == b)
		return 0;
	if (!a || !b)
		return a ? 1 : -1;
	return strcmp(a, b);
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

bool git_setting_is(const struct git_setting *setting, const char *pattern)
{
	const char *rest = text_after(pattern, setting->section);

	if (rest)
		rest = text_after(rest, setting->subsection ? ".*." : ".");
	return streq(rest, setting->name) || streq(rest, "*");
}

bool git_setting_is_true(const struct git_setting *setting)
{
	static const char *const false_words[] = { "", "false", "no", "off", "0" };

	array_each (word, false_words)
		if (setting->value && strcasecmp(setting->value, *word) == 0)
			return false;
	return true;
}

bool git_setting_is_include(const struct git_setting *setting)
{
	return git_setting_is(setting, "include.path") || git_setting_is(setting, "includeif.*.path");
}

int git_setting_compare_sections(const void *a, const void *b)
{
	const struct git_setting *first = a, *second = b;

	return compare_texts(first->section, second->section) ?: compare_texts(first->subsection, second->subsection);
}

int git_setting_compare_keys(const void *a, const void *b)
{
	const struct git_setting *first = a, *second = b;

	return git_setting_compare_sections(a, b) ?: compare_texts(first->name, second->name);
}

int git_setting_compare(const void *a, const void *b)
{
	const struct git_setting *first = a, *second = b;

	return git_setting_compare_keys(a, b) ?: compare_texts(first->value, second->value);
}

int git_setting_compare_starts(const void *a, const void *b)
{
	const struct git_setting *first = a, *second = b;

	return (first->start > second->start) - (first->start < second->start);
}

struct git_settings git_settings_sorted(struct git_settings settings, git_order *order)
{
	settings.items = arena_copy(settings.items, settings.count * sizeof(*settings.items));
	settings.capacity = 0;
	qsort(settings.items, settings.count, sizeof(*settings.items), order);
	return settings;
}

const struct git_setting *git_settings_find(struct git_settings sorted, const struct git_setting *wanted,
					    git_order *order)
{
	if (!sorted.count)
		return NULL;
	return bsearch(wanted, sorted.items, sorted.count, sizeof(*wanted), order);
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

const char *git_setting_spell(const struct git_setting *setting)
{
	const char *value = setting->value;

	if (!value)
		return arena_printf("\t%s\n", setting->name);
	if (strpbrk(value, " \t\r\n\"\\#;"))
		value = quote(value);
	return arena_printf("\t%s = %s\n", setting->name, value);
}

static const char *spell_header(const struct git_setting *setting)
{
	if (!setting->subsection)
		return arena_printf("[%s]\n", setting->section);
	return arena_printf("[%s %s]\n", setting->section, quote(setting->subsection));
}

char *git_config_spell(struct git_settings settings)
{
	struct strings lines = { 0 };

	list_each (setting, settings) {
		if (setting == settings.items || git_setting_compare_sections(setting, setting - 1))
			list_push(&lines, spell_header(setting));
		list_push(&lines, git_setting_spell(setting));
	}
	return strings_join(lines, "");
}

const char *git_config_append(const char *text, const char *lines)
{
	const bool continued = text_ends_with(text, "\\\n") || text_ends_with(text, "\\\r\n");
	const bool finished = !*text || (text_ends_with(text, "\n") && !continued);

	if (!*lines)
		return text;
	return arena_printf("%s%s%s", text, finished ? "" : "\n\n", lines);
}
