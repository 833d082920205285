#include "util/parse/toml.h"

#include "unit.h"

static const char *describe(enum toml_kind kind, const char *key, const char *text)
{
	static const char *const marks[] = {
		[TOML_HEADER] = ":", [TOML_SCALAR] = "=", [TOML_ARRAY] = "[", [TOML_INLINE_TABLE] = "{"
	};

	return arena_printf("%s%s%s", key, marks[kind], text ?: "");
}

static struct toml parsed(const char *text)
{
	struct toml toml;

	if (toml_parse(bytes_from(text), &toml) < 0)
		assert_string_equal(text, fail_message());
	return toml;
}

static const char *listed(const char *text)
{
	const struct toml toml = parsed(text);
	struct strings lines = { 0 };

	list_each (entry, toml)
		list_push(&lines, describe(entry->kind, strings_join(entry->key, "/"), entry->text));
	return strings_join(lines, "|");
}

static int parse(const char *text)
{
	struct toml toml;

	return toml_parse(bytes_from(text), &toml);
}

static const char *repeated(const char *text, size_t times)
{
	struct strings all = { 0 };

	while (times--)
		list_push(&all, text);
	return strings_join(all, "");
}

TEST(a_key_is_found_however_its_tables_are_spelled)
{
	static const char *const files[] = {
		"a.'b.c'.d = 'x'",
		"[ a . \"b.c\" ]\nd = \"x\" # y",
		"a = { 'b.c' = { d = '''x''' } }",
		BYTE_ORDER_MARK "[[a]]\r\n\"b\\u002ec\".d = [\r\n\"x\",\r\n]\r\n",
	};

	array_each (file, files)
		assert_string_equal(toml_text(parsed(*file), "a", "b.c", "d"), "x");
	assert_null(toml_text(parsed("a.b.c.d = 'x'"), "a", "b.c", "d"));
	assert_null(toml_text(parsed("[a]\nb.c = 1"), "a", "b"));
}

TEST(what_is_no_toml_is_refused_with_its_line)
{
	assert_fails(parse("a = 1\nb = 'open\nc = 'x'"), "line 2: a string lacks");
	assert_fails(parse("a = \"\"\"\n\n"), "line 1: a string lacks");
	assert_fails(parse("\n\na = \"C:\\Users\""), "line 3: this backslash");
	assert_fails(parse("a = [1,\n2"), "line 2: expected a comma or ]");
	assert_fails(parse("[a"), "expected ]");
	assert_fails(parse("a = 1 b = 2"), "end of the line");
	assert_fails(parse("a =\n"), "expected a value");
	assert_fails(parse("\r\n# note\ra = 1"), "line 2: a line ends with CR");
	assert_fails(parse("a: 1"), "expected =");
}

TEST(depth_has_a_limit)
{
	assert_int_equal(parse(arena_printf("%sa = %s%s", repeated("a.", 31), repeated("[", 32), repeated("]", 32))),
			 0);
	assert_fails(parse(arena_printf("%sa = 1", repeated("a.", 32))), "32 levels");
	assert_fails(parse(arena_printf("a = %s", repeated("[", 100000))), "32 levels");
}

/* A random file is made of these, each a spelling and its meaning. The first NAMES may be a key's. */
static const struct spelling {
	const char *written, *meant;
} spellings[] = {
	{ "a", "a" },
	{ "1-_", "1-_" },
	{ "''", "" },
	{ "'b.c\\'", "b.c\\" },
	{ "\"]#=\\\"\"", "]#=\"" },
	{ "\"\\t\\u00e9\\u20AC\\U0001f600\"", "\té€😀" },
	{ "1979-05-27 07:32:00Z", "1979-05-27 07:32:00Z" },
	{ "-1.5e+3", "-1.5e+3" },
	{ "'''\n[x]\ny = '1'''''", "[x]\ny = '1''" },
	{ "\"\"\"\r\n\"\"a\\\"\"\" \\ \n  # b\"\"\"", "\"\"a\"\"\" # b" },
	{ "\"\"\"\"\"\"", "" },
};
enum {
	NAMES = 6
};

#define one_of(...) pick(strings_of(__VA_ARGS__))
static const char *pick(struct strings choices)
{
	return choices.items[random_below(choices.count)];
}

struct sample {
	struct strings text, expected;
};

static const char *write_key(struct sample *sample, const char *table)
{
	for (size_t left = 1 + random_below(3); left--;) {
		const struct spelling *name = &spellings[random_below(NAMES)];

		list_push(&sample->text, name->written);
		list_push(&sample->text, left ? one_of(".", " .\t") : one_of("", " "));
		table = table ? arena_printf("%s/%s", table, name->meant) : name->meant;
	}
	return table;
}

/* Writes "KEY =" first, unless it is an array's item. */
static void write_value(struct sample *sample, const char *key, bool is_item, int depth)
{
	const enum toml_kind kind = depth < 3 ? TOML_SCALAR + (unsigned)random_below(3) : TOML_SCALAR;
	const struct spelling *scalar = &spellings[random_below(array_count(spellings))];

	if (!is_item) {
		key = write_key(sample, key);
		list_push(&sample->text, one_of("=", "= "));
	}
	list_push(&sample->expected, describe(kind, key, kind == TOML_SCALAR ? scalar->meant : NULL));
	if (kind == TOML_SCALAR) {
		list_push(&sample->text, scalar->written);
		return;
	}
	list_push(&sample->text, kind == TOML_ARRAY ? "[" : "{");
	for (size_t left = random_below(3); left--;) {
		write_value(sample, key, kind == TOML_ARRAY, depth + 1);
		list_push(&sample->text, left ? one_of(",", " , # ]'\r\n") : one_of("", ",", " # }\n"));
	}
	list_push(&sample->text, kind == TOML_ARRAY ? "]" : "}");
}

static struct sample random_sample(void)
{
	struct sample sample = { 0 };
	const char *table = NULL;

	for (size_t left = random_below(6); left--;) {
		const bool twice = random_below(2);

		if (random_below(3)) {
			write_value(&sample, table, false, 0);
		} else {
			list_push(&sample.text, twice ? "[[" : "[ ");
			table = write_key(&sample, NULL);
			list_push(&sample.text, twice ? "]]" : "]");
			list_push(&sample.expected, describe(TOML_HEADER, table, NULL));
		}
		list_push(&sample.text, one_of("\n", "\r\n\t", " # \"[\n\n"));
	}
	return sample;
}

TEST(a_random_file_reads_as_it_was_meant_and_so_do_its_statements_alone)
{
	for (int round = 0; round < 5000; round++) {
		void *mark = arena_mark();
		const struct sample sample = random_sample();
		const char *text = strings_join(sample.text, ""), *expected = strings_join(sample.expected, "|");
		const struct toml toml = parsed(text);
		struct strings statements = { 0 };

		assert_string_equal(listed(text), expected);
		list_each (entry, toml)
			if (entry->statement)
				list_push(&statements, entry->statement);
		assert_string_equal(listed(strings_join(statements, "\n")), expected);
		arena_release(mark);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_key_is_found_however_its_tables_are_spelled),
		cmocka_unit_test(what_is_no_toml_is_refused_with_its_line),
		cmocka_unit_test(depth_has_a_limit),
		cmocka_unit_test(a_random_file_reads_as_it_was_meant_and_so_do_its_statements_alone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
