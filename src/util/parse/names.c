#include "util/parse/names.h"

int names_find(const struct name *table, const char *field, const char *name, int *value)
{
	for (; table->name; table++)
		if (streq(table->name, name)) {
			*value = table->value;
			return 0;
		}
	return fail("%s: unknown value \"%s\"", field, name ? name : "");
}

int names_find_flags(const struct name *table, const char *field, struct strings names, int *flags)
{
	*flags = 0;
	list_each (name, names) {
		int flag;

		if (names_find(table, field, *name, &flag) < 0)
			return -1;
		*flags |= flag;
	}
	return 0;
}

struct strings names_list(const struct name *table)
{
	struct strings names = { 0 };

	for (; table->name; table++)
		list_push(&names, table->name);
	return names;
}
