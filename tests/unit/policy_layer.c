#include "unit.h"

#include "policy/load/layer.h"
#include "policy/load/profiles.h"

static int read_file(const char *text, struct layer *layer)
{
	*layer = (struct layer){ .name = "p.json", .directory = "/project" };
	return layer_read_file(layer, bytes_from(text));
}

/* 0 for a value that is refused. */
static uint64_t number_of(const char *name, const char *text)
{
	struct setting value = { .text = text };

	return policy_key_find(name)->parse(&value) < 0 ? 0 : value.number;
}

TEST(limits_take_the_units_that_people_write)
{
	assert_int_equal(number_of("memory", "2G"), 2ULL << 30);
	assert_int_equal(number_of("memory", "1.5 GiB"), 3ULL << 29);
	assert_int_equal(number_of("memory", "512mb"), 512 << 20);
	assert_int_equal(number_of("memory", "8192"), 8192);
	assert_int_equal(number_of("cpus", "1.5"), 1500);
	assert_int_equal(number_of("cpus", ".29"), 290);
	assert_int_equal(number_of("timeout", "90m"), 5400);
	assert_int_equal(number_of("timeout", "30"), 30);
	assert_int_equal(number_of("timeout", "1h30m"), 5400);
	assert_int_equal(number_of("timeout", "1 d 2 h 0.5 min"), 93630);
	assert_int_equal(number_of("pids", "512"), 512);
}

TEST(no_limit_is_zero_negative_or_out_of_range)
{
	static const char *const bad[] = { "",    "0",   "-1", "+1", "1e3", "0x10", "inf",
					   "nan", "1,5", "1.", "G",  "2GG", "1 2",  "99999999999999999999999" };

	list_each (key, policy_keys)
		array_each (text, bad)
			if (key->kind == KEY_LIMIT)
				assert_int_equal(policy_key_parse(key, &(struct setting){ .text = *text }), -1);
}

TEST(a_duration_that_could_be_read_in_two_ways_is_refused)
{
	static const char *const unclear[] = { "1h30", "30m1h", "1m1m", "1 000s", "1.2.3s", "1h-5m", "500ms" };

	array_each (text, unclear)
		assert_int_equal(number_of("timeout", *text), 0);
}

TEST(any_size_reads_back_as_it_was_written)
{
	for (int i = 0; i < 2000; i++) {
		uint64_t count = 4 + random_below(1020);
		size_t unit = random_below(4);

		assert_int_equal(number_of("memory", arena_printf("%zu%c", (size_t)count, "KMGT"[unit])),
				 count << (10 * (unit + 1)));
	}
}

TEST(a_file_reads_the_same_with_a_mark_comments_and_crlf)
{
	struct layer layer;

	assert_int_equal(read_file("\xef\xbb\xbf// why\r\n{ /* how */ \"$schema\": \"s\",\r\n\t\"pids\": 0.7e1,\r\n"
				   "\"nested\": true, \"name\": null, \"ro\": [\"../x/\", \"/y\"]}\r\n// end",
				   &layer),
			 0);
	assert_int_equal(layer.entries.count, 4);
	assert_int_equal(layer.entries.items[0].value.number, 7);
	assert_int_equal(layer.entries.items[1].value.number, true);
	assert_string_equal(layer.entries.items[2].value.text, "/x");
}

TEST(a_mistake_is_named_with_its_file_and_line)
{
	static const struct json_pair mistakes[] = {
		{ "{\n\"scratch_size\": 1}", "p.json: line 2: unknown key \"scratch_size\"; the nearest is "
					     "\"scratch-size\"" },
		{ "{\"Capability\": []}", "the nearest is \"capabilities\"" },
		{ "{\"remarks\": []}", "unknown key \"remarks\"; \"man agent-runc.json\" lists the keys" },
		{ "{\"network\": \"on\"}", "line 1: bad value \"on\" for network: expected one of none, open" },
		{ "{\"network\": [\"none\"]}", "must be one value" },
		{ "{\"network\": \"none\",\n\"network\": \"open\"}", "line 2: network is given twice" },
		{ "{\"capabilities\": [\"KILL\",\n\"KILL9\"]}", "line 2: bad value" },
		{ "{\"env\": [\"=x\"]}", "expected NAME" },
		{ "{\"ro\": true}", "must be PATH" },
		{ "{\"ro\": [\"\"]}", "expected PATH" },
		{ "{\"extends\": \"../x\"}", "expected a name" },
		{ "{\"delegate\": [\"extends\"]}", "no annotation can set" },
		{ "{\"pids\": 1, // more\n}", "line 2: not valid JSON: a comma follows the last item" },
		{ "{\"ro\": [\"/a\",]}", "a comma follows the last item" },
		{ "{\n# why\n}", "line 2: not valid JSON: unexpected #; a comment starts with //" },
		{ "{'pids': 1}", "unexpected '; keys and strings go in double quotes" },
		{ "{network: 1}", "unexpected word; keys and strings go in double quotes" },
		{ "{\u201cpids\u201d: 1}", "unexpected character U+201C" },
		{ "{\u00a0}", "unexpected character U+00A0" },
		{ "\xff\xfe{", "save the file as UTF-8" },
		{ "{\"ro\": []", "it ends before a bracket" },
		{ "", "there is no value in it" },
		{ "// to do\n", "there is no value in it" },
		{ "// mine\r{}\r", "a line ends with CR alone" },
		{ "[]", "must be an object" },
	};
	struct layer layer;

	array_each (mistake, mistakes)
		assert_fails(read_file(mistake->key, &layer), mistake->value);
}

TEST(an_annotation_holds_a_list_of_absolute_paths)
{
	struct layer layer = { .name = "annotation" };
	struct json_map annotations = { 0 };

	list_push(&annotations, (struct json_pair){ "other.ro", "ignored" });
	list_push(&annotations, (struct json_pair){ "agent-runc.ro", "/a, /b" });
	assert_int_equal(layer_read_annotations(&layer, annotations), 0);
	assert_int_equal(layer.entries.count, 2);
	assert_string_equal(layer.entries.items[1].value.text, "/b");

	annotations.items[1].value = "a";
	assert_fails(layer_read_annotations(&layer, annotations), "must be absolute");
}

/* Whatever is set in between, what once loosened the defaults still loosens a policy that only tightened. */
TEST(tightening_never_makes_room_for_what_loosened)
{
	const struct policy defaults = profile_defaults("agent");

	for (int round = 0; round < 200; round++) {
		struct policy policy = defaults;

		for (int step = 0; step < 100; step++) {
			const struct policy_key *key = &policy_keys.items[random_below(policy_keys.count)];
			struct setting value = { .text = arena_printf("%zu", random_below(3)) };

			value.number = key->kind == KEY_LIMIT ? 1ULL << random_below(40) : random_below(3);
			if (policy_key_loosens(key, &policy, &value))
				continue;
			assert_false(policy_key_loosens(key, &defaults, &value));
			policy_key_set(key, &policy, &value);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(limits_take_the_units_that_people_write),
		cmocka_unit_test(no_limit_is_zero_negative_or_out_of_range),
		cmocka_unit_test(a_duration_that_could_be_read_in_two_ways_is_refused),
		cmocka_unit_test(any_size_reads_back_as_it_was_written),
		cmocka_unit_test(a_file_reads_the_same_with_a_mark_comments_and_crlf),
		cmocka_unit_test(a_mistake_is_named_with_its_file_and_line),
		cmocka_unit_test(an_annotation_holds_a_list_of_absolute_paths),
		cmocka_unit_test(tightening_never_makes_room_for_what_loosened),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
