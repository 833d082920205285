/* A map from paths to values of one size. Its memory is not the arena's, so it outlives a request of the view. */
#pragma once

#include <stddef.h>

/* Starts zeroed. */
struct path_map {
	void *root;
};

/* The value for a path, or NULL. */
void *path_map_find(const struct path_map *map, const char *path);

/* The value for a path, which is added with `size` zero bytes if it is missing. */
void *path_map_add(struct path_map *map, const char *path, size_t size);

void path_map_remove(struct path_map *map, const char *path);

/* Calls `visit` for each path, in sorted order. */
typedef void path_map_visitor(const char *path, void *value, void *context);
void path_map_each(const struct path_map *map, path_map_visitor *visit, void *context);

void path_map_clear(struct path_map *map);

/* Zeroed memory that lasts until it is freed. Like the arena, this ends the process if there is none. */
void *lasting_alloc(size_t size) __attribute__((malloc, returns_nonnull));
char *lasting_strdup(const char *text) __attribute__((returns_nonnull));
