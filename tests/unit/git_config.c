#include "git/config.h"

#include "unit.h"

static const char *listed(const char *text)
{
	struct git_settings settings;
	struct strings lines = { 0 };

	assert_int_equal(git_config_parse(bytes_from(text), &settings), 0);
	list_each (setting, settings)
		list_push(&lines,
			  arena_printf("%s=%s", git_setting_key(setting), setting->value ? setting->value : "true"));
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

TEST(what_git_refuses_is_refused_with_its_line)
{
	struct git_settings settings;

	assert_fails(git_config_parse(bytes_from("[a]\nb = \"open\n"), &settings), "line 2 ");
	assert_fails(git_config_parse(bytes_from("[a]\n\nb = \\q"), &settings), "line 3 ");
	assert_fails(git_config_parse(bytes_from("[a b]"), &settings), "line 1 ");
	assert_fails(git_config_parse((struct bytes){ "[a]\0b", 5 }, &settings), "NUL");
}

TEST(whatever_is_read_is_written_back_the_same)
{
	static const char alphabet[] = "ab \t\r\n\"\\#;=[]n";

	for (int round = 0; round < 20000; round++) {
		void *mark = arena_mark();
		struct git_settings settings;
		char text[20] = "[s]k=";

		for (size_t at = strlen(text); at < sizeof(text) - 1; at++)
			text[at] = alphabet[random_below(sizeof(alphabet) - 1)];

		if (git_config_parse(bytes_from(text), &settings) == 0)
			assert_string_equal(listed(git_config_spell(settings)), listed(text));
		arena_release(mark);
	}
}

static struct git_named_files named_in(const char *text)
{
	struct git_settings settings;

	assert_int_equal(git_config_parse(bytes_from(text), &settings), 0);
	return git_config_named_files(settings);
}

static const char *programs_in(const char *text)
{
	return strings_join(named_in(text).programs, "|");
}

TEST(hook_directories_and_includes_are_named_as_written)
{
	const struct git_named_files files = named_in(
		"[core]\nhooksPath = ~/h\n[include]\npath = ../a\npath\n[includeIf \"gitdir:x\"]\npath = b c\n");

	assert_string_equal(strings_join(files.hook_directories, "|"), "~/h");
	assert_string_equal(strings_join(files.includes, "|"), "../a|b c");
	assert_int_equal(files.programs.count, 0);
}

TEST(each_word_of_a_command_that_looks_like_a_file_is_a_program)
{
	assert_string_equal(programs_in("[hook \"a\"]\ncommand = python3 lint.py --with=t/c&&./b"), "./b|lint.py|t/c");
	assert_string_equal(programs_in("[filter \"a\"]\nclean = t/'a'\\\\b %f"), "t/ab");
	assert_string_equal(programs_in("[core]\neditor = sh -c 'node t/e'"), "node t/e|t/e");
	assert_string_equal(programs_in("[gpg]\nprogram = my tools/gpg"), "my tools/gpg");
	assert_string_equal(programs_in("[alias]\na = !$(git rev-parse --show-toplevel)/t/a"), "/t/a|t/a");
	assert_string_equal(programs_in("[alias]\na = log origin/main\nb = !ls src/ ../.. https://h/x\n[a]\nb = c/d"),
			    "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_fold_case_and_subsections_keep_it),
		cmocka_unit_test(values_lose_comments_and_outer_blanks_unless_quoted),
		cmocka_unit_test(a_file_saved_on_windows_reads_the_same),
		cmocka_unit_test(what_git_refuses_is_refused_with_its_line),
		cmocka_unit_test(whatever_is_read_is_written_back_the_same),
		cmocka_unit_test(hook_directories_and_includes_are_named_as_written),
		cmocka_unit_test(each_word_of_a_command_that_looks_like_a_file_is_a_program),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
