#include "libocispec/table.h"
#include "libocispec/tree.h"
#include "unit.h"

struct point {
	const char *name;
	int32_t x;
};

static const struct json_field point_fields[] = { JSON_FIELD(point, x, "x", .required = true) };
static const struct json_type point_type = JSON_OBJECT(point, point_fields);

struct counter {
	const char *key;
	uint32_t value;
};

struct sample {
	bool flag;
	uint16_t small;
	uint64_t large;
	opt_i64 limit;
	double ratio;
	const char *text;
	struct strings words;
	struct json_map map;
	struct point inner, *pointer;
	struct LIST(struct point) points, named;
	struct LIST(struct counter) counters;
};

static const struct json_field sample_fields[] = {
	JSON_FIELD(sample, flag, "flag"),
	JSON_FIELD(sample, small, "small"),
	JSON_FIELD(sample, large, "large"),
	JSON_FIELD(sample, limit, "limit"),
	JSON_FIELD(sample, ratio, "ratio"),
	JSON_FIELD(sample, text, "text"),
	JSON_FIELD(sample, words, "words"),
	JSON_FIELD(sample, map, "map"),
	JSON_FIELD_AS(sample, inner, "inner", &point_type),
	JSON_FIELD_AS(sample, pointer, "pointer", JSON_POINTER_TO(&point_type)),
	JSON_FIELD_AS(sample, points, "points", JSON_LIST_OF(&point_type)),
	JSON_FIELD_AS(sample, named, "named", JSON_KEYED_LIST_OF(&point_type)),
	JSON_FIELD_AS(sample, counters, "counters", JSON_MAP_OF(&json_u32)),
};
static const struct json_type sample_type = JSON_OBJECT(sample, sample_fields);

/* These tests write ' for ". */
static struct bytes json(const char *text)
{
	struct bytes copy = bytes_from(text);

	for (char *at = copy.data; (at = strchr(at, '\''));)
		*at = '"';
	return copy;
}

static int decode(const char *text)
{
	return json_decode(&sample_type, json(text), arena_new(struct sample));
}

static struct sample decoded(const char *text)
{
	struct sample sample = { 0 };

	if (json_decode(&sample_type, json(text), &sample) < 0)
		assert_string_equal(fail_message(), "no failure");
	return sample;
}

static void assert_encodes(struct sample sample, const char *expected)
{
	assert_string_equal(json_encode(&sample_type, &sample, JSON_COMPACT).data, json(expected).data);
}

static char *repeated(const char *text, size_t times)
{
	char *all = arena_alloc(strlen(text) * times + 1);

	for (char *end = all; times > 0; times--)
		end = stpcpy(end, text);
	return all;
}

TEST(every_kind_of_member_is_read_and_written)
{
	const char *text = "{'flag':true,'small':65535,'large':18446744073709551615,'limit':-9223372036854775808,"
			   "'ratio':0.25,'text':'','words':['a','b'],'map':{'k':'v'},'inner':{'x':-1},"
			   "'pointer':{'x':0},'points':[{'x':1},{'x':2}],'named':{'n':{'x':3}},"
			   "'counters':{'a':4,'b':5}}";
	struct sample sample = decoded(text);

	assert_true(sample.large == UINT64_MAX && sample.limit.value == INT64_MIN && sample.ratio == 0.25);
	assert_null(sample.words.items[2]);
	assert_int_equal(sample.points.items[1].x, 2);
	assert_string_equal(sample.named.items[0].name, "n");
	assert_string_equal(sample.counters.items[1].key, "b");
	assert_int_equal(sample.counters.items[1].value, 5);
	assert_encodes(sample, text);
}

TEST(absent_null_zero_and_minus_one_differ)
{
	assert_encodes(decoded("{}"), "{}");
	assert_encodes(decoded("{'limit':null,'pointer':null,'words':null,'map':{'k':null}}"), "{}");
	assert_encodes(decoded("{'limit':0}"), "{'limit':0}");
	assert_encodes(decoded("{'limit':-1}"), "{'limit':-1}");
}

TEST(a_decoded_list_can_grow)
{
	struct sample sample = decoded("{'words':['a'],'text':'after'}");

	list_push(&sample.words, "b");
	assert_encodes(sample, "{'text':'after','words':['a','b']}");
}

TEST(keys_are_read_as_go_reads_them)
{
	assert_encodes(decoded("{'other':[{'flag':1}],'FLAG':true}"), "{'flag':true}");
}

TEST(a_field_given_twice_is_refused_and_in_a_map_the_last_wins)
{
	assert_fails(decode("{'flag':true,'flag':false}"), "flag is given twice");
	assert_fails(decode("{'flag':true,'Flag':null}"), "Flag is given twice");
	assert_string_equal(json_map_get(decoded("{'map':{'k':'1','k':'2'}}").map, "k"), "2");
}

TEST(a_failure_names_the_line_and_the_path)
{
	assert_fails(decode("{'points':[\n{'x':1},\n{'x':'2'}]}"),
		     "line 3: points[1].x must be a number, not a string");
	assert_fails(decode("{'named':{'n':{'x':null}}}"), "named.n lacks \"x\"");
	assert_fails(decode("{'words':['a',null]}"), "words[1] must be a string, not null");
	assert_fails(decode("{'inner':true}"), "inner must be an object, not true");
	assert_fails(decode("[]"), "the JSON text must be an object, not an array");
}

TEST(a_number_must_fit_exactly)
{
	static const char *const bad[] = {
		"{'small':65536}",
		"{'small':-1}",
		"{'small':1.5}",
		"{'small':1e2}",
		"{'large':18446744073709551616}",
		"{'limit':9223372036854775808}",
		"{'limit':-9223372036854775809}",
		"{'inner':{'x':2147483648}}",
	};

	array_each (text, bad)
		assert_fails(decode(*text), "must be a whole number from");
	assert_fails(decode("{'ratio':1e999}"), "ratio is too large");
}

TEST(a_nul_is_refused_in_a_string_and_in_a_key)
{
	assert_fails(decode("{'words':['a\\u0000b']}"), "words[0] must not contain a NUL");
	assert_fails(decode("{'flag\\u0000x':true}"), "must not contain a NUL");
}

TEST(broken_syntax_is_refused_with_its_line)
{
	static const char *const bad[] = { "",
					   " ",
					   "{",
					   "{}{}",
					   "{} x",
					   "{} 'x",
					   "{'flag':true,}",
					   "{} // c\n",
					   "{'text':'a\tb'}",
					   "{'text':'\\ud800x'}" };

	array_each (text, bad)
		assert_fails(decode(*text), "line 1: not valid JSON");
	assert_fails(decode("{\r\n'flag':true\r\n'small':1}"), "line 3: not valid JSON");
}

TEST(a_byte_order_mark_and_crlf_are_accepted)
{
	assert_true(decoded("\xef\xbb\xbf{\r\n\t'flag' : true\r\n}\r\n").flag);
}

TEST(depth_values_and_size_have_limits)
{
	const char *deep = arena_printf("%s%s", repeated("[", JSON_DEPTH_MAX - 1), repeated("]", JSON_DEPTH_MAX - 1));

	assert_int_equal(decode(arena_printf("{'other':%s}", deep)), 0);
	assert_fails(decode(arena_printf("{'other':[%s]}", deep)), "deeper than the limit");
	assert_fails(decode(arena_printf("{'other':[%s0]}", repeated("0,", JSON_VALUES_MAX))), "past the limit");
	assert_fails(decode(arena_printf("{}%s", repeated(" ", JSON_SIZE_MAX))), "larger than the limit");
}

TEST(any_bytes_are_written_as_valid_json)
{
	struct sample sample = { .text = "\"\\\n\x1b\x7f caf\xc3\xa9 \xff \xe2\x80\xae \xed\xb2\x80" };
	const char *text = "{'text':'\\'\\\\\\n\\u001b\\u007f caf\xc3\xa9 \\udcff \\u202e \\udced\\udcb2\\udc80'}";

	assert_encodes(sample, text);
	assert_string_equal(decoded(text).text, sample.text);
	assert_string_equal(decoded("{'text':'\\ud83d\\ude00 \\\\ud800'}").text, "\xf0\x9f\x98\x80 \\ud800");
}

TEST(the_pretty_style_indents)
{
	struct sample sample = decoded("{'words':['a'],'inner':{'x':1}}");

	assert_string_equal(json_encode(&sample_type, &sample, JSON_PRETTY).data,
			    json("{\n  'words': [\n    'a'\n  ],\n  'inner': {\n    'x': 1\n  }\n}\n").data);
	assert_string_equal(json_encode(&json_strings, &(struct strings){ 0 }, JSON_PRETTY).data, "[]\n");
}

TEST(a_tree_keeps_lines_past_comments_and_can_be_decoded_strictly)
{
	const struct json_node *root =
		json_parse(json("// one\n{ /* two\n */ 'a': 1.50,\n'b':\n{'x':1,\n'y':2}} // end"), JSON_WITH_COMMENTS);
	struct point point = { 0 };

	assert_non_null(root);
	assert_int_equal(root->first->line, 3);
	assert_string_equal(root->first->text, "1.50");
	assert_int_equal(root->first->next->line, 4);
	assert_int_equal(json_decode_node(&point_type, root->first->next, JSON_LENIENT, &point), 0);
	assert_fails(json_decode_node(&point_type, root->first->next, JSON_STRICT, &point),
		     "line 6: b.y is not a known key");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_kind_of_member_is_read_and_written),
		cmocka_unit_test(absent_null_zero_and_minus_one_differ),
		cmocka_unit_test(a_decoded_list_can_grow),
		cmocka_unit_test(keys_are_read_as_go_reads_them),
		cmocka_unit_test(a_field_given_twice_is_refused_and_in_a_map_the_last_wins),
		cmocka_unit_test(a_failure_names_the_line_and_the_path),
		cmocka_unit_test(a_number_must_fit_exactly),
		cmocka_unit_test(a_nul_is_refused_in_a_string_and_in_a_key),
		cmocka_unit_test(broken_syntax_is_refused_with_its_line),
		cmocka_unit_test(a_byte_order_mark_and_crlf_are_accepted),
		cmocka_unit_test(depth_values_and_size_have_limits),
		cmocka_unit_test(any_bytes_are_written_as_valid_json),
		cmocka_unit_test(the_pretty_style_indents),
		cmocka_unit_test(a_tree_keeps_lines_past_comments_and_can_be_decoded_strictly),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
