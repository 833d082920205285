#include "policy/values.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/capability.h>

#include "guard/glob.h"
#include "libocispec/config.h"
#include "util/arena.h"
#include "util/text.h"

#define DIGITS "0123456789"
#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_" DIGITS

struct unit {
	const char *suffixes; /* in either case; NULL ends a table */
	uint64_t factor;
};

struct scale {
	uint64_t bare; /* the factor of a number with no unit */
	struct unit units[6];
	uint64_t least, most;
	const char *expected;
};

static uint64_t factor_of(const struct scale *scale, const char *suffix)
{
	if (!*suffix)
		return scale->bare;
	for (const struct unit *unit = scale->units; unit->suffixes; unit++) {
		struct strings suffixes = strings_split(unit->suffixes, " ");

		list_each (known, suffixes)
			if (strcasecmp(*known, suffix) == 0)
				return unit->factor;
	}
	return 0;
}

/* Digits, perhaps with a fraction, then perhaps a unit. strtod alone would also take signs, hex and "inf". */
static int parse_scaled(struct setting *value, const struct scale *scale)
{
	const char *end = value->text + strspn(value->text, DIGITS);

	if (end[0] == '.' && isdigit((unsigned char)end[1]))
		end += 1 + strspn(end + 1, DIGITS);

	double number = strtod(arena_copy(value->text, (size_t)(end - value->text)), NULL);
	double scaled = number * (double)factor_of(scale, end + strspn(end, " "));
	if (scaled < (double)scale->least || scaled > (double)scale->most)
		return fail("expected %s", scale->expected);

	value->number = (uint64_t)(scaled + 0.5);
	return 0;
}

int value_size(struct setting *value)
{
	static const struct scale bytes = {
		.bare = 1,
		.units = { { "b", 1 },
			   { "k kb ki kib", 1ULL << 10 },
			   { "m mb mi mib", 1ULL << 20 },
			   { "g gb gi gib", 1ULL << 30 },
			   { "t tb ti tib", 1ULL << 40 } },
		.least = 1ULL << 12,
		.most = 1ULL << 50,
		.expected = "a size from 4K to 1024T, such as 512M or 2G",
	};

	return parse_scaled(value, &bytes);
}

int value_cpus(struct setting *value)
{
	static const struct scale millicpus = {
		.bare = MILLICPUS_PER_CPU,
		.least = 10,
		.most = 8192ULL * MILLICPUS_PER_CPU,
		.expected = "a number from 0.01 to 8192, such as 1.5",
	};

	return parse_scaled(value, &millicpus);
}

int value_duration(struct setting *value)
{
	static const struct scale seconds = {
		.bare = 1,
		.units = { { "s", 1 }, { "m min", 60 }, { "h", 3600 }, { "d", 86400 } },
		.least = 1,
		.most = 365ULL * 86400,
		.expected = "a duration from 1s to 365d, such as 90m",
	};

	return parse_scaled(value, &seconds);
}

int value_count(struct setting *value)
{
	enum {
		PID_MAX_LIMIT = 4 << 20
	};

	if (!text_to_number(value->text, PID_MAX_LIMIT, &value->number) || !value->number)
		return fail("expected a whole number from 1 to %d", PID_MAX_LIMIT);
	return 0;
}

int value_name(struct setting *value)
{
	enum {
		LENGTH_MAX = 64
	};
	size_t length = strspn(value->text, WORD_CHARACTERS ".-");

	if (value->text[length] || length > LENGTH_MAX || !isalnum((unsigned char)value->text[0]))
		return fail("expected a name of up to %d letters, digits and \"._-\"", LENGTH_MAX);
	return 0;
}

int value_variable(struct setting *value)
{
	size_t length = strspn(value->text, WORD_CHARACTERS);

	if (!length || length != strcspn(value->text, "="))
		return fail("expected NAME or NAME=VALUE, with a name of letters, digits and \"_\"");
	return 0;
}

int value_capability(struct setting *value)
{
	bool prefixed = strncasecmp(value->text, "CAP_", strlen("CAP_")) == 0;
	char *name = arena_printf("%s%s", prefixed ? "" : "CAP_", value->text);

	for (char *letter = name; *letter; letter++)
		*letter = (char)toupper((unsigned char)*letter);

	/* libcap stops reading at the first character that no name has. */
	if (name[strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_")] || cap_from_name(name, NULL) < 0)
		return fail("expected a capability, such as CHOWN");
	value->text = name;
	return 0;
}

int value_glob(struct setting *value)
{
	struct glob glob;

	return glob_parse(value->text, &glob);
}
