/* The file is HEADER, then for each line a struct stamp and a path with its NUL. It never leaves this machine. */
#include "project/review/ledger.h"

#include <stdlib.h>
#include <string.h>

#include "util/file.h"

#define LEDGER "ledger"
#define HEADER "agent-runc ledger 1\n"

static int by_path(const void *a, const void *b)
{
	return strcmp(((const struct ledger_line *)a)->path, ((const struct ledger_line *)b)->path);
}

struct ledger ledger_load(int layer)
{
	struct ledger ledger = { 0 };
	struct bytes text;

	if (file_read(layer, LEDGER, SIZE_MAX / 2, &text) < 0 || strncmp(text.data, HEADER, strlen(HEADER)) != 0)
		return ledger;

	for (size_t at = strlen(HEADER); at + sizeof(struct stamp) < text.size;) {
		struct ledger_line line = { .path = text.data + at + sizeof(struct stamp) };

		memcpy(&line.stamp, text.data + at, sizeof(line.stamp));
		list_push(&ledger, line);
		at += sizeof(line.stamp) + strlen(line.path) + 1;
	}
	if (ledger.count)
		qsort(ledger.items, ledger.count, sizeof(*ledger.items), by_path);
	return ledger;
}

const struct stamp *ledger_find(struct ledger ledger, const char *path)
{
	const struct ledger_line key = { .path = path };
	const struct ledger_line *line =
		ledger.count ? bsearch(&key, ledger.items, ledger.count, sizeof(key), by_path) : NULL;

	return line ? &line->stamp : NULL;
}

int ledger_save(int layer, struct ledger ledger)
{
	struct buffer text = { 0 };

	if (!ledger.count)
		return tree_remove(layer, LEDGER);

	buffer_put(&text, HEADER, strlen(HEADER));
	list_each (line, ledger) {
		buffer_put(&text, &line->stamp, sizeof(line->stamp));
		buffer_put(&text, line->path, strlen(line->path) + 1);
	}
	return file_replace(layer, LEDGER, text.bytes.data, text.bytes.size, 0600);
}
