#include "policy/changes.h"

#include "util/arena.h"

void changes_add(struct policy_changes *changes, const char *key, const char *layer, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	const char *what = arena_vprintf(format, args);
	va_end(args);

	list_push(changes, (struct policy_change){ key, layer, what });
}
