#include "cli/flags.h"

#include "unit.h"

struct options {
	bool detach, tty;
	const char *bundle;
	int count;
	opt_i64 quota;
	struct strings env, args;
	struct json_map gathered;
};

static const struct flag table[] = {
	FLAG(options, detach, "detach", 'd', NULL, ""),
	FLAG(options, tty, "tty", 't', NULL, ""),
	FLAG(options, bundle, "bundle", 'b', "DIR", ""),
	FLAG(options, count, "count", 0, "N", ""),
	FLAG(options, quota, "quota", 0, "N", ""),
	FLAG(options, env, "env", 'e', "VAR", ""),
	FLAG_AS(NULL, options, gathered, "allow", 0, "HOST", ""),
	FLAG_AS(NULL, options, gathered, "nested", 0, NULL, ""),
};

static struct options got;

static int parse(enum flag_order order, const char *line)
{
	struct strings words = strings_split(line, " ");
	struct flag_groups groups = { 0 };

	got = (struct options){ 0 };
	list_push(&groups, (struct flag_group){ FLAGS(table), &got });
	int result = flags_parse(groups, order, words, &got.args);

	/* The program executes itself again with these words. */
	assert_string_equal(strings_join(words, " "), line);
	return result;
}

TEST(flags_may_stand_on_both_sides_of_arguments)
{
	assert_int_equal(parse(FLAGS_ANYWHERE, "run -dt a --bundle=x b -eA --env B --quota -1 -- -c"), 0);
	assert_true(got.detach && got.tty && got.quota.set && got.quota.value == -1);
	assert_string_equal(got.bundle, "x");
	assert_string_equal(strings_join(got.env, " "), "A B");
	assert_string_equal(strings_join(got.args, " "), "a b -c");
}

TEST(the_first_argument_can_end_the_flags)
{
	assert_int_equal(parse(FLAGS_FIRST, "exec -d id ls -t --bogus"), 0);
	assert_true(got.detach && !got.tty);
	assert_string_equal(strings_join(got.args, " "), "id ls -t --bogus");
}

TEST(a_switch_takes_a_value_only_after_an_equals_sign)
{
	assert_int_equal(parse(FLAGS_ANYWHERE, "run -d --detach=false --tty false"), 0);
	assert_true(got.tty && !got.detach);
	assert_string_equal(strings_join(got.args, " "), "false");
	assert_fails(parse(FLAGS_ANYWHERE, "run --tty=yes"), "--tty yes: expected one of true, false");
}

TEST(flags_with_no_parser_are_gathered_in_order)
{
	assert_int_equal(parse(FLAGS_FIRST, "x --allow a --nested --allow=b"), 0);
	assert_int_equal(got.gathered.count, 3);
	assert_string_equal(json_map_get(got.gathered, "nested"), "true");
	assert_string_equal(json_map_get(got.gathered, "allow"), "b");
}

TEST(a_mistake_is_named)
{
	assert_fails(parse(FLAGS_FIRST, "x --bundel d"), "unknown flag --bundel; did you mean --bundle?");
	assert_fails(parse(FLAGS_FIRST, "x --det"), "unknown flag --det");
	assert_fails(parse(FLAGS_FIRST, "x -dz"), "unknown flag -z; --help lists the flags");
	assert_fails(parse(FLAGS_FIRST, "x --bundle"), "--bundle needs a value: DIR");
	assert_fails(parse(FLAGS_FIRST, "x -db"), "--bundle needs a value: DIR");
	assert_fails(parse(FLAGS_FIRST, "x --count -1"), "--count -1: expected a number");
	assert_fails(parse(FLAGS_FIRST, "x --quota 1k"), "--quota 1k: expected a whole number");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(flags_may_stand_on_both_sides_of_arguments),
		cmocka_unit_test(the_first_argument_can_end_the_flags),
		cmocka_unit_test(a_switch_takes_a_value_only_after_an_equals_sign),
		cmocka_unit_test(flags_with_no_parser_are_gathered_in_order),
		cmocka_unit_test(a_mistake_is_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
