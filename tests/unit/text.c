#include <errno.h>

#include "unit.h"
#include "util/parse/spelling.h"

TEST(a_number_is_only_digits_within_its_limit)
{
	static const char *const bad[] = { "", " 1", "1 ", "+1", "-1", "0x1", "1.0", "101", "18446744073709551616" };
	uint64_t number = 7;

	array_each (text, bad)
		assert_false(text_to_number(*text, 100, &number));
	assert_int_equal(number, 7);
	assert_true(text_to_number("100", 100, &number));
	assert_int_equal(number, 100);
}

TEST(printable_text_keeps_letters_and_escapes_what_steers_a_terminal)
{
	assert_string_equal(text_printable("caf\xc3\xa9 \xf0\x9f\x98\x80"), "caf\xc3\xa9 \xf0\x9f\x98\x80");
	assert_string_equal(text_printable("a\nb\x1b[2J\x7f"), "a\\x0ab\\x1b[2J\\x7f");
	assert_string_equal(text_printable("\xc2\x9b \xe2\x80\xae"), "\\xc2\\x9b \\xe2\\x80\\xae");
}

TEST(overlong_cut_and_surrogate_sequences_are_no_characters)
{
	static const char *const bad[] = { "\x80",     "\xc0\xaf",     "\xe0\x80\xaf",
					   "\xe2\x82", "\xed\xa0\x80", "\xf4\x90\x80\x80" };
	uint32_t point;

	array_each (text, bad)
		assert_int_equal(text_character(*text, &point), 0);
	assert_int_equal(text_character("\xe2\x82\xac", &point), 3);
	assert_int_equal(point, 0x20ac);
}

TEST(printable_text_has_no_control_byte_and_needs_no_second_pass)
{
	for (int i = 0; i < 5000; i++) {
		char text[8] = { 0 };

		for (size_t at = 0; at + 1 < sizeof(text); at++)
			text[at] = (char)random_below(256);

		const char *printable = text_printable(text);
		for (const char *at = printable; *at; at++)
			assert_true((unsigned char)*at >= ' ' && *at != '\x7f');
		assert_string_equal(text_printable(printable), printable);
	}
}

TEST(strings_are_split_joined_and_looked_up)
{
	assert_string_equal(strings_join(strings_split(",a,, b,", ", "), "+"), "a+b");
	assert_string_equal(strings_join(strings_split("", ","), "+"), "");
	assert_string_equal(strings_value(strings_of("A=1", "AB=2", "A=3=4", "A"), "A"), "3=4");
	assert_null(strings_value(strings_of("AB=2"), "A"));
}

TEST(a_list_always_ends_with_a_zeroed_item)
{
	struct strings list = { 0 };

	for (size_t i = 1; i < 100; i++) {
		list_push(&list, "x");
		assert_null(list.items[i]);
	}
}

TEST(a_misspelling_leads_to_the_nearest_word)
{
	assert_string_equal(spelling_nearest("netwrok", strings_of("nested", "network", "name")), "network");
	assert_string_equal(spelling_nearest("net", strings_of("nested", "network", "name")), "network");
	assert_null(spelling_nearest("version", strings_of("ro", "rw")));
	assert_null(spelling_nearest("claude", strings_of("audit", "create")));
}

TEST(an_overlong_path_does_not_push_the_cause_out_of_a_message)
{
	errno = ENOENT;
	assert_fails(fail_errno("open %*s", 2 * FAIL_MESSAGE_MAX, "x"), ": no such file or directory");
	assert_int_equal(errno, ENOENT);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_number_is_only_digits_within_its_limit),
		cmocka_unit_test(printable_text_keeps_letters_and_escapes_what_steers_a_terminal),
		cmocka_unit_test(overlong_cut_and_surrogate_sequences_are_no_characters),
		cmocka_unit_test(printable_text_has_no_control_byte_and_needs_no_second_pass),
		cmocka_unit_test(strings_are_split_joined_and_looked_up),
		cmocka_unit_test(a_list_always_ends_with_a_zeroed_item),
		cmocka_unit_test(a_misspelling_leads_to_the_nearest_word),
		cmocka_unit_test(an_overlong_path_does_not_push_the_cause_out_of_a_message),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
