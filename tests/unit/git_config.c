#include "util/git_config.h"

#include "unit.h"

static const char *listed(const char *text)
{
	struct git_settings settings = git_config_parse(text);
	struct strings lines = { 0 };

	list_each (setting, settings)
		list_push(&lines, arena_printf("%s.%s=%s", setting->section, setting->name, setting->value));
	return strings_join(lines, "|");
}

TEST(names_fold_case_and_subsections_keep_it)
{
	assert_string_equal(listed("[User]\nName=A\n[URL \"Git\\\"x\"] insteadOf = b\nbare\n"),
			    "user.name=A|url.Git\"x.insteadof=b|url.Git\"x.bare=true");
}

TEST(values_lose_comments_and_outer_blanks_unless_quoted)
{
	assert_string_equal(listed("[a]\n# b = c\nx =  one two ; note\ny = \" #\\t\" \nz = a\\\n b\ne =\n"),
			    "a.x=one two|a.y= #\t|a.z=a b|a.e=");
}

TEST(a_file_saved_on_windows_reads_the_same)
{
	assert_string_equal(listed("\xef\xbb\xbf[a]\r\n\tx = b\\\r\nc\r\n\ty\r\n"), "a.x=bc|a.y=true");
}

TEST(whatever_is_read_is_written_back_the_same)
{
	static const char alphabet[] = "ab \t\r\n\"\\#;=[]n";

	for (int round = 0; round < 20000; round++) {
		void *mark = arena_mark();
		char text[40] = "[s]k=";

		for (size_t at = strlen(text); at < sizeof(text) - 1; at++)
			text[at] = alphabet[random_below(sizeof(alphabet) - 1)];

		const char *once = git_config_format(git_config_parse(text));
		assert_string_equal(listed(once), listed(text));
		arena_release(mark);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_fold_case_and_subsections_keep_it),
		cmocka_unit_test(values_lose_comments_and_outer_blanks_unless_quoted),
		cmocka_unit_test(a_file_saved_on_windows_reads_the_same),
		cmocka_unit_test(whatever_is_read_is_written_back_the_same),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
