#include "project/path_map.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

/* One allocation holds the entry, its value and then its path. */
struct map_entry {
	const char *path;
	void *value[];
};

struct visit {
	path_map_visitor *function;
	void *context;
};

void *lasting_alloc(size_t size)
{
	void *memory = calloc(1, size);

	if (!memory)
		abort();
	return memory;
}

char *lasting_strdup(const char *text)
{
	const size_t size = strlen(text) + 1;

	return memcpy(lasting_alloc(size), text, size);
}

static int by_path(const void *a, const void *b)
{
	return strcmp(((const struct map_entry *)a)->path, ((const struct map_entry *)b)->path);
}

static struct map_entry *find_entry(const struct path_map *map, const char *path)
{
	struct map_entry **found = tfind(&(struct map_entry){ .path = path }, &map->root, by_path);

	return found ? *found : NULL;
}

void *path_map_find(const struct path_map *map, const char *path)
{
	struct map_entry *entry = find_entry(map, path);

	return entry ? entry->value : NULL;
}

void *path_map_add(struct path_map *map, const char *path, size_t size)
{
	struct map_entry *entry = find_entry(map, path);

	if (entry)
		return entry->value;
	entry = lasting_alloc(sizeof(*entry) + size + strlen(path) + 1);
	entry->path = memcpy((char *)entry->value + size, path, strlen(path) + 1);
	if (!tsearch(entry, &map->root, by_path))
		abort();
	return entry->value;
}

void path_map_remove(struct path_map *map, const char *path)
{
	struct map_entry *entry = find_entry(map, path);

	if (entry)
		tdelete(entry, &map->root, by_path);
	free(entry);
}

static void visit_entry(const void *tree_node, VISIT order, void *context)
{
	struct map_entry *entry = *(struct map_entry *const *)tree_node;
	const struct visit *visit = context;

	/* In the terms of twalk, "postorder" is the visit between a node's two subtrees. */
	if (order == postorder || order == leaf)
		visit->function(entry->path, entry->value, visit->context);
}

void path_map_each(const struct path_map *map, path_map_visitor *visit, void *context)
{
	twalk_r(map->root, visit_entry, &(struct visit){ visit, context });
}

void path_map_clear(struct path_map *map)
{
	tdestroy(map->root, free);
	map->root = NULL;
}
