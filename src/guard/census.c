#include "guard/census.h"

#include <stdlib.h>

#include "util/hash.h"
#include "util/text.h"

uint64_t census_key(const char *tree, const char *path)
{
	return hash_text(hash_text(HASH_START, tree), streq(path, ".") ? "" : path);
}

static int by_key(const void *a, const void *b)
{
	const uint64_t first = ((const struct census_line *)a)->key;
	const uint64_t second = ((const struct census_line *)b)->key;

	return (first > second) - (first < second);
}

void census_add(struct census *census, const char *tree, const char *path, uint64_t value)
{
	list_push(census, (struct census_line){ census_key(tree, path), value });
}

struct bytes census_bytes(struct census census)
{
	return (struct bytes){ (char *)census.items, census.count * sizeof(*census.items) };
}

struct census census_from(struct bytes bytes)
{
	struct census census = { 0 };
	struct census_line line;

	for (size_t at = 0; at + sizeof(line) <= bytes.size; at += sizeof(line)) {
		memcpy(&line, bytes.data + at, sizeof(line));
		list_push(&census, line);
	}
	if (census.count)
		qsort(census.items, census.count, sizeof(line), by_key);
	return census;
}

const uint64_t *census_find(struct census census, const char *tree, const char *path)
{
	const struct census_line key = { .key = census_key(tree, path) };
	const struct census_line *line =
		census.count ? bsearch(&key, census.items, census.count, sizeof(key), by_key) : NULL;

	return line ? &line->value : NULL;
}
