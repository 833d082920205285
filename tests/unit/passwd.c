#include "linux/passwd.h"

#include "unit.h"

static const char *home_in(const char *text, uid_t uid)
{
	return passwd_find_home((struct bytes){ (char *)text, strlen(text) }, uid);
}

TEST(a_bad_id_is_never_root)
{
	assert_null(home_in("a:x::0::/a:\nb:x:-0:0::/b:\nc:x:0x0:0::/c:\nd:x:4294967296:0::/d:\n0:x:5:0::/e:\n", 0));
	assert_null(home_in("#root:x:0:0::/root:\nshort:x:0:0\n", 0));
}

TEST(the_first_entry_for_an_id_is_found_among_any_others)
{
	static const char *const ends[] = { "\n", "\r\n", "\n\n", "\nnonsense\n" };

	for (int round = 0; round < 1000; round++) {
		const char *text = "", *expected = NULL;

		for (size_t line = random_below(8); line > 0; line--) {
			size_t uid = random_below(4);
			const char *home = arena_printf("/home/%zu", line);

			text = arena_printf("%suser:x:%zu:2:name:%s%s%s", text, uid, home,
					    random_below(2) ? ":/bin/sh" : "", ends[random_below(array_count(ends))]);
			if (uid == 2 && !expected)
				expected = home;
		}
		if (expected)
			assert_string_equal(home_in(text, 2), expected);
		else
			assert_null(home_in(text, 2));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_bad_id_is_never_root),
		cmocka_unit_test(the_first_entry_for_an_id_is_found_among_any_others),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
