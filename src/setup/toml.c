#include "setup/toml.h"

#include "setup/edits.h"
#include "util/arena.h"
#include "util/text.h"

/* So long, because tools such as Ansible mark an operator's own settings with "# BEGIN agent-runc". */
#define BEGIN "# BEGIN " PACKAGE_NAME ": \"" PACKAGE_NAME " setup\""
#define END "# END " PACKAGE_NAME

/* Copies the string that starts at `from` to *to, without its quotes. Returns what follows it. */
static const char *copy_string(const char *from, char **to)
{
	size_t length = from[1] == *from && from[2] == *from ? 3 : 1;
	const char *at = from + length;

	while (*at && strncmp(at, from, length) != 0) {
		if (*from == '"' && *at == '\\' && at[1])
			at++;
		*(*to)++ = *at++;
	}
	return *at ? at + length : at;
}

/* A statement ends with its line, unless a string or a bracket is open. */
static const char *copy_statement(const char *at, char *to)
{
	int depth = 0;

	while (*at && (*at != '\n' || depth > 0)) {
		if (*at == '"' || *at == '\'') {
			at = copy_string(at, &to);
		} else if (*at == '#') {
			at += strcspn(at, "\n");
		} else {
			depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
			if (!strchr(" \t\r\n", *at))
				*to++ = *at;
			at++;
		}
	}
	*to = '\0';
	return *at ? at + 1 : at;
}

static struct json_map outline_of(const char *text)
{
	const char *at = text_past_byte_order_mark(text);
	char *statement = arena_strdup(text);
	struct json_map outline = { 0 };
	const char *table = "";

	while (*at) {
		at = copy_statement(at, statement);

		const char *name = statement + strspn(statement, "["), *value = strchr(statement, '=');
		if (name != statement) {
			/* No table that matters to us has a longer name, and each key repeats it. */
			table = arena_printf("%.200s.", (char *)arena_copy(name, strcspn(name, "]")));
			list_push(&outline, (struct json_pair){ arena_copy(table, strlen(table) - 1), "" });
		} else if (value) {
			list_push(&outline,
				  (struct json_pair){ arena_printf("%s%.*s", table, (int)(value - name), name),
						      arena_strdup(value + 1) });
		}
	}
	return outline;
}

/* With the newline before it, if that is ours. An absent block is empty, and at the end. */
static int find_block(const struct engine_file *file, size_t *start, size_t *end)
{
	const char *text = file->text ? file->text : "";
	const char *first = text_past_byte_order_mark(text);
	const char *begin = text_after(first, BEGIN) ? first : strstr(text, "\n" BEGIN);

	*start = *end = strlen(text);
	if (!begin)
		return 0;

	const char *last = strstr(begin, "\n" END);
	if (!last)
		return fail("the line \"" END "\" is missing; put it back after our settings");
	last += 1 + strcspn(last + 1, "\n");
	*start = (size_t)(begin - text) - (begin > text && begin[-1] == '\r');
	*end = (size_t)(last - text) + (*last == '\n');
	return 0;
}

int toml_outline_others(const struct engine_file *file, struct json_map *outline)
{
	const char *text = file->text ? file->text : "";
	size_t start, end;

	if (find_block(file, &start, &end) < 0)
		return -1;
	*outline = outline_of(arena_printf("%.*s\n%s", (int)start, text, text + end));
	return 0;
}

bool toml_is_within(const char *key, const char *table)
{
	const char *rest = text_after(key, table);

	return rest && (!*rest || *rest == '.');
}

bool toml_has_table(struct json_map outline, const char *table)
{
	list_each (pair, outline)
		if (toml_is_within(pair->key, table))
			return true;
	return false;
}

int toml_set_block(struct engine_file *file, struct strings lines)
{
	const bool starts_file = !file->text || text_after(text_past_byte_order_mark(file->text), BEGIN);
	size_t start, end;

	if (find_block(file, &start, &end) < 0)
		return -1;
	if (!file->text)
		file->text = "";

	if (lines.count) {
		engine_file_splice(file, start, end,
				   arena_printf("%s" BEGIN " rewrites this block.\n%s\n" END "\n",
						starts_file ? "" : "\n", strings_join(lines, "\n")));
	} else if (start != end) {
		bool joins_lines = !starts_file && start > 0 && file->text[start - 1] != '\n' && file->text[end];

		engine_file_splice(file, start, end, joins_lines ? "\n" : "");
		if (starts_file && !*text_past_byte_order_mark(file->text))
			engine_file_drop(file);
	}
	return 0;
}
