#include "cli/flags.h"

#include <getopt.h>

#include "util/parse/spelling.h"

int flag_choose(const char *text, struct strings words)
{
	list_each (word, words)
		if (streq(*word, text))
			return (int)(word - words.items);
	return fail("expected one of %s", strings_join(words, ", "));
}

int flag_switch(const char *text, void *member)
{
	if (flag_choose(text, strings_of("true", "false")) < 0)
		return -1;
	*(bool *)member = streq(text, "true");
	return 0;
}

int flag_opt_switch(const char *text, void *member)
{
	opt_bool *value = member;

	value->set = true;
	return flag_switch(text, &value->value);
}

static int parse_number(const char *text, uint64_t max, uint64_t *number)
{
	if (!text_to_number(text, max, number))
		return fail("expected a number from 0 to %" PRIu64, max);
	return 0;
}

int flag_count(const char *text, void *member)
{
	uint64_t number;

	/* The limit leaves room for callers to add to the number without overflow. */
	if (parse_number(text, INT_MAX / 2, &number) < 0)
		return -1;
	*(int *)member = (int)number;
	return 0;
}

int flag_opt_u16(const char *text, void *member)
{
	uint64_t number;

	if (parse_number(text, UINT16_MAX, &number) < 0)
		return -1;
	*(opt_u16 *)member = (opt_u16){ (uint16_t)number, true };
	return 0;
}

int flag_opt_u64(const char *text, void *member)
{
	opt_u64 *number = member;

	number->set = true;
	return parse_number(text, UINT64_MAX, &number->value);
}

int flag_opt_i64(const char *text, void *member)
{
	bool negative = *text == '-';
	uint64_t magnitude;

	if (!text_to_number(text + negative, INT64_MAX, &magnitude))
		return fail("expected a whole number");
	*(opt_i64 *)member = (opt_i64){ negative ? -(int64_t)magnitude : (int64_t)magnitude, true };
	return 0;
}

/* As in runc, an empty value is the same as none. */
int flag_text(const char *text, void *member)
{
	*(const char **)member = *text ? text : NULL;
	return 0;
}

int flag_list(const char *text, void *member)
{
	list_push((struct strings *)member, text);
	return 0;
}

enum {
	/* What getopt_long returns for an argument, and for the first long flag. */
	CODE_ARGUMENT = 1,
	CODE_FIRST_LONG = UCHAR_MAX + 1,
};

struct bound_flag {
	const struct flag *flag;
	void *member;
};

/* The flags of all groups, in the form that getopt_long takes. */
struct parser {
	struct LIST(struct bound_flag) flags;
	struct LIST(struct option) options;
	struct strings names;
	const char *letters;
};

static void add_flag(struct parser *parser, const struct flag *flag, char *target)
{
	int code = CODE_FIRST_LONG + (int)parser->flags.count;

	list_push(&parser->flags, (struct bound_flag){ flag, target + flag->offset });
	list_push(&parser->names, flag->name);
	list_push(&parser->options,
		  (struct option){ flag->name, flag->value ? required_argument : optional_argument, NULL, code });
	if (flag->letter)
		parser->letters = arena_printf("%s%c%s", parser->letters, flag->letter, flag->value ? ":" : "");
}

/* getopt_long accepts any unique prefix, whose meaning would change with the next flag that we add. */
static const struct bound_flag *find_flag(const struct parser *parser, int code, const char *spelled)
{
	list_each (bound, parser->flags)
		if (spelled ? streq(bound->flag->name, spelled) : code && bound->flag->letter == code)
			return bound;
	return NULL;
}

static int unknown_flag(const struct parser *parser, const char *spelled)
{
	if (!spelled)
		return fail("unknown flag -%c; --help lists the flags", optopt);

	const char *nearest = spelling_nearest(spelled, parser->names);
	return nearest ? fail("unknown flag --%s; did you mean --%s?", spelled, nearest)
		       : fail("unknown flag --%s; --help lists the flags", spelled);
}

/* `word` is the argument that getopt_long has just read, and `code` is what getopt_long returned for it. */
static int take_flag(const struct parser *parser, int code, const char *word)
{
	const char *rest = text_after(word, "--");
	const char *spelled = rest ? arena_copy(rest, strcspn(rest, "=")) : NULL;
	const struct bound_flag *bound = find_flag(parser, code == ':' ? optopt : code, spelled);

	if (!bound)
		return unknown_flag(parser, spelled);

	const struct flag *flag = bound->flag;
	if (code == ':')
		return fail("--%s needs a value: %s", flag->name, flag->value);

	const char *text = optarg ? optarg : "true";
	if (!flag->parse)
		list_push((struct json_map *)bound->member, (struct json_pair){ flag->name, text });
	else if (flag->parse(text, bound->member) < 0)
		return fail_within("--%s %s", flag->name, *text ? text : "\"\"");
	return 0;
}

int flags_parse(struct flag_groups groups, enum flag_order order, struct strings words, struct strings *args)
{
	/* Neither mode reorders the words. */
	struct parser parser = { .letters = order == FLAGS_FIRST ? "+:" : "-:" };

	list_each (group, groups)
		list_each (flag, group->flags)
			add_flag(&parser, flag, group->target);

	*args = (struct strings){ 0 };
	optind = 0; /* makes getopt_long start afresh */
	for (int at = 1;; at = optind) {
		int code =
			getopt_long((int)words.count, (char **)words.items, parser.letters, parser.options.items, NULL);

		if (code == -1)
			break;
		if (code == CODE_ARGUMENT && words.items[at] == optarg)
			list_push(args, optarg);
		else if (take_flag(&parser, code, words.items[at]) < 0)
			return -1;
	}
	for (size_t i = (size_t)optind; i < words.count; i++)
		list_push(args, words.items[i]);
	return 0;
}

int flag_read_json(const struct json_type *type, const char *file, void *value)
{
	bool standard = streq(file, "-");
	const char *name = standard ? "standard input" : file;
	struct bytes text;

	cleanup_fd int fd = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(file, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return fail_errno("open %s", name);
	if (fd_read_all(fd, name, JSON_SIZE_MAX, &text) < 0)
		return -1;
	if (json_decode(type, text, value) < 0)
		return fail_within("%s", name);
	return 0;
}
