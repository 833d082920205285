#include "policy/load/values.h"

#include <ctype.h>
#include <strings.h>
#include <sys/capability.h>

#include "libocispec/config.h"
#include "policy/host/host.h"
#include "project/glob.h"
#include "util/arena.h"
#include "util/parse/quantity.h"
#include "util/path.h"
#include "util/text.h"

#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789"

struct scale {
	const struct unit *units;
	double steps; /* what the number is multiplied by before it is stored */
	double least, most;
	const char *expected;
};

static int parse_scaled(struct setting *value, struct scale scale)
{
	double number;

	if (!quantity_parse(value->text, scale.units, &number) || number < scale.least || number > scale.most)
		return fail("expected %s", scale.expected);
	value->number = (uint64_t)(number * scale.steps + 0.5);
	return 0;
}

int value_size(struct setting *value)
{
	return parse_scaled(value, (struct scale){ quantity_bytes, 1, 1ULL << 12, 1ULL << 50,
						   "a size from 4K to 1024T, such as 512M or 2G" });
}

int value_cpus(struct setting *value)
{
	return parse_scaled(value, (struct scale){ NULL, MILLICPUS_PER_CPU, 0.01, 8192,
						   "a number from 0.01 to 8192, such as 1.5" });
}

int value_duration(struct setting *value)
{
	return parse_scaled(value, (struct scale){ quantity_seconds, 1, 1, 365 * 86400,
						   "a duration from 1s to 365d, such as 90m or 1h30m" });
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

int value_make_absolute(const char *directory, const char **text)
{
	const char *path = *text;

	if (path[0] == '/') {
		directory = "/";
	} else if (streq(path, "~") || text_after(path, "~/")) {
		directory = host_home();
		path++;
	}
	if (!directory)
		return fail("the path \"%.64s\" must be absolute here", *text);
	*text = path_clean(path_join(directory, path));
	return 0;
}

int value_git_push(struct setting *value)
{
	const char *colon = strchrnul(value->text, ':');
	struct setting remote = { .text = arena_copy(value->text, (size_t)(colon - value->text)) };

	if (value_name(&remote) < 0 || (*colon && (!colon[1] || strpbrk(colon + 1, ": ") || text_after(colon, ":/"))))
		return fail("expected the name of a remote, and maybe a pattern of branches, as in origin:agent/*");
	if (text_after(colon, ":refs/"))
		return fail("the pattern is for the names of branches, so leave out refs/heads/");
	return 0;
}
