#include "cli/output.h"

#include "cli/flags.h"

enum {
	COLUMN_GAP = 3
};

int flag_format(const char *text, void *member)
{
	if (flag_choose(text, strings_of("text", "table", "json")) < 0)
		return -1;
	*(enum output_format *)member = streq(text, "json") ? OUTPUT_JSON : OUTPUT_TEXT;
	return 0;
}

void output_json(const struct json_type *type, const void *value, enum json_style style)
{
	printf("%s%s", json_encode(type, value, style).data, style == JSON_COMPACT ? "\n" : "");
}

void output_table(struct output_rows rows)
{
	size_t columns = rows.count ? rows.items[0].count : 0;
	size_t *widths = arena_alloc(columns * sizeof(*widths));

	list_each (row, rows) {
		for (size_t i = 0; i < columns; i++) {
			size_t width = strlen(text_printable(row->items[i]));

			widths[i] = width > widths[i] ? width : widths[i];
		}
	}
	list_each (row, rows) {
		for (size_t i = 0; i + 1 < columns; i++)
			printf("%-*s", (int)(widths[i] + COLUMN_GAP), text_printable(row->items[i]));
		puts(text_printable(row->items[columns - 1]));
	}
}

int output_new_file(const char *path, const char *text)
{
	cleanup_fd int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

	if (fd < 0)
		return errno == EEXIST ? 0 : fail_errno("create %s", path);
	if (fd_write_all(fd, text, strlen(text)) < 0) {
		fail_record_errno("write %s", path);
		unlink(path);
		return -1;
	}
	return 1;
}

int output_flush(void)
{
	if (fflush(stdout) != 0 || ferror(stdout))
		return fail_errno("write to standard output");
	return 0;
}
