#include "util/parse/quantity.h"

#include <ctype.h>

#define DIGITS "0123456789"

const struct unit quantity_bytes[] = {
	{ "b", 1 },
	{ "k kb ki kib", 1ULL << 10 },
	{ "m mb mi mib", 1ULL << 20 },
	{ "g gb gi gib", 1ULL << 30 },
	{ "t tb ti tib", 1ULL << 40 },
	{ 0 },
};

/* These include Go's units, in which containerd's client writes an interval. */
const struct unit quantity_seconds[] = {
	{ "ns", 1e-9 },  { "us", 1e-6 }, { "ms", 1e-3 }, { "s", 1 },
	{ "m min", 60 }, { "h", 3600 },  { "d", 86400 }, { 0 },
};

/* Moves *text past `length` bytes and the spaces after them, and returns a copy of those bytes. */
static const char *take(const char **text, size_t length)
{
	const char *taken = arena_copy(*text, length);

	*text += length + strspn(*text + length, " ");
	return taken;
}

/* Digits, perhaps with a fraction. strtod alone would also take signs, hex and "inf". */
static size_t number_length(const char *text)
{
	size_t length = strspn(text, DIGITS);

	if (text[length] == '.' && isdigit((unsigned char)text[length + 1]))
		length += 1 + strspn(text + length + 1, DIGITS);
	return length;
}

static const struct unit *unit_named(const struct unit *units, const char *wanted)
{
	for (; units && units->names; units++) {
		struct strings names = strings_split(units->names, " ");

		list_each (name, names)
			if (strcasecmp(*name, wanted) == 0)
				return units;
	}
	return NULL;
}

bool quantity_parse(const char *text, const struct unit *units, double *sum)
{
	const struct unit *previous = NULL;

	*sum = 0;
	do {
		size_t length = number_length(text);
		if (!length)
			return false;

		double number = strtod(take(&text, length), NULL);
		if (!*text && !previous) {
			*sum = number;
			return true;
		}

		/* The larger unit comes first, which also bounds the number of parts. */
		const struct unit *unit = unit_named(units, take(&text, strcspn(text, DIGITS ". ")));
		if (!unit || (previous && unit->factor >= previous->factor))
			return false;
		*sum += number * unit->factor;
		previous = unit;
	} while (*text);
	return true;
}
