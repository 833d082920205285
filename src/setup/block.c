#include "setup/block.h"

#include "util/arena.h"
#include "util/text.h"

/* The marker is this long because tools such as Ansible mark an operator's own settings with "# BEGIN agent-runc". */
#define BEGIN "# BEGIN " PACKAGE_NAME ": \"" PACKAGE_NAME " setup\""
#define END "# END " PACKAGE_NAME

/* The range includes the newline that we put before the block. Without a block, it is empty and at the end. */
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
		return fail("%s lacks the line \"" END "\"; put it back after our settings", file->path);
	last += 1 + strcspn(last + 1, "\n");
	*start = (size_t)(begin - text) - (begin > text && begin[-1] == '\r');
	*end = (size_t)(last - text) + (*last == '\n');
	return 0;
}

int block_parse(const struct engine_file *file, enum block_choice choice, struct toml *toml)
{
	struct bytes text = bytes_from(file->text ?: "");
	size_t start = 0, end = 0;

	if (choice == WITHOUT_BLOCK && find_block(file, &start, &end) < 0)
		return -1;

	/* The block is blanked and not cut out, so that an error gives the right line number. */
	for (size_t i = start; i < end; i++)
		if (text.data[i] != '\n')
			text.data[i] = ' ';
	if (toml_parse(text, toml) < 0)
		return fail_within("%s", file->path);
	return 0;
}

int block_parse_all(const struct engine_config *config, enum block_choice choice, struct toml *toml)
{
	*toml = (struct toml){ 0 };
	list_each (file, config->files) {
		struct toml one;

		if (block_parse(file, choice, &one) < 0)
			return -1;
		list_append(toml, one);
	}
	return 0;
}

int block_set(struct engine_file *file, struct strings lines)
{
	const bool starts_file = !file->text || text_after(text_past_byte_order_mark(file->text), BEGIN);
	size_t start, end;

	if (find_block(file, &start, &end) < 0)
		return -1;

	if (lines.count) {
		file->text = file->text ?: "";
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
