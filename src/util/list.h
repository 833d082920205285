/* Growable arrays in the arena. A zeroed list is empty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A zeroed item follows the last pushed one, so a list of strings serves as an argv. */
#define LIST(type)                      \
	{                               \
		type *items;            \
		size_t count, capacity; \
	}

struct strings LIST(const char *);

#define array_count(array) (sizeof(array) / sizeof((array)[0]))

/* `item` points at each element in turn. */
#define array_each(item, array) \
	for (__typeof__(&(array)[0]) item = (array); (item) < (array) + array_count(array); (item)++)
#define list_each(item, list) \
	for (__typeof__(*(list).items) *item = (list).items; (item) && (item) < (list).items + (list).count; (item)++)

/* Appends a value: list_push(&mounts, (struct oci_mount){ ... }). Pointers into the list go stale. */
#define list_push(list, ...)                                                                                 \
	do {                                                                                                 \
		__typeof__(*(list)->items) pushed_ = __VA_ARGS__;                                            \
		(list)->items = list_grow((list)->items, (list)->count, &(list)->capacity, sizeof(pushed_)); \
		(list)->items[(list)->count++] = pushed_;                                                    \
	} while (0)

/* Appends a copy of each item of `more`. */
#define list_append(list, more)                      \
	do {                                         \
		const __auto_type more_ = more;      \
		list_each (appended_, more_)         \
			list_push(list, *appended_); \
	} while (0)

/* A list of the given strings, in the arena. */
#define strings_of(...) strings_from((const char *const[]){ __VA_ARGS__, NULL })

/* Returns `items`, or a larger copy, with room for one more item and the zeroed one after it. */
void *list_grow(void *items, size_t count, size_t *capacity, size_t item_size) __attribute__((returns_nonnull));

/* Copies a NULL-terminated array. */
struct strings strings_from(const char *const *array);
bool strings_contain(struct strings list, const char *text);
char *strings_join(struct strings list, const char *separator);

/* For a message: the first `most` items, with commas between them, and how many more there are. */
char *strings_summary(struct strings list, size_t most);

/* Sorts in place, by bytes, and drops repeats. */
void strings_sort_unique(struct strings *list);

/* Splits at any of `separators`, and drops empty pieces. */
struct strings strings_split(const char *text, const char *separators);

/* The value of the last NAME=VALUE entry with that name, or NULL. */
const char *strings_value(struct strings entries, const char *name);

/* A new list of the strings in either, sorted and without repeats. */
struct strings strings_union(struct strings a, struct strings b);

/* In a sorted list: the index of the first string that is not before `text`, and whether that is `text`. */
size_t strings_rank(struct strings sorted, const char *text);
bool strings_sorted_contain(struct strings sorted, const char *text);
