#include "util/list.h"

#include <stdlib.h>
#include <string.h>

#include "util/arena.h"
#include "util/text.h"

void *list_grow(void *items, size_t count, size_t *capacity, size_t item_size)
{
	if (items && count + 2 <= *capacity) {
		memset((char *)items + (count + 1) * item_size, 0, item_size);
		return items;
	}

	*capacity = 2 * count + 4;
	void *grown = arena_alloc(*capacity * item_size);
	return items ? memcpy(grown, items, count * item_size) : grown;
}

struct strings strings_from(const char *const *array)
{
	struct strings list = { 0 };

	for (; *array; array++)
		list_push(&list, *array);
	return list;
}

bool strings_contain(struct strings list, const char *text)
{
	list_each (item, list)
		if (streq(*item, text))
			return true;
	return false;
}

char *strings_join(struct strings list, const char *separator)
{
	size_t size = 1;

	list_each (item, list)
		size += strlen(*item) + strlen(separator);

	char *joined = arena_alloc(size);
	char *end = joined;
	list_each (item, list) {
		if (item != list.items)
			end = stpcpy(end, separator);
		end = stpcpy(end, *item);
	}
	return joined;
}

static int by_text(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

char *strings_summary(struct strings list, size_t most)
{
	const size_t more = list.count > most ? list.count - most : 0;

	list.count -= more;
	char *first = strings_join(list, ", ");
	return more ? arena_printf("%s, and %zu more", first, more) : first;
}

void strings_sort_unique(struct strings *list)
{
	size_t kept = 1;

	if (list->count < 2)
		return;
	qsort(list->items, list->count, sizeof(*list->items), by_text);
	for (size_t i = 1; i < list->count; i++)
		if (strcmp(list->items[i], list->items[kept - 1]) != 0)
			list->items[kept++] = list->items[i];
	while (list->count > kept)
		list->items[--list->count] = NULL;
}

struct strings strings_split(const char *text, const char *separators)
{
	struct strings pieces = { 0 };
	char *rest = arena_strdup(text);

	while (rest) {
		const char *piece = strsep(&rest, separators);

		if (*piece)
			list_push(&pieces, piece);
	}
	return pieces;
}

const char *strings_value(struct strings entries, const char *name)
{
	const char *value = NULL;

	list_each (entry, entries) {
		const char *rest = text_after(*entry, name);

		if (rest && *rest == '=')
			value = rest + 1;
	}
	return value;
}

size_t strings_rank(struct strings sorted, const char *text)
{
	size_t low = 0, high = sorted.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (strcmp(sorted.items[middle], text) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool strings_sorted_contain(struct strings sorted, const char *text)
{
	size_t rank = strings_rank(sorted, text);

	return rank < sorted.count && streq(sorted.items[rank], text);
}

struct strings strings_union(struct strings a, struct strings b)
{
	struct strings both = { 0 };

	list_append(&both, a);
	list_append(&both, b);
	strings_sort_unique(&both);
	return both;
}
