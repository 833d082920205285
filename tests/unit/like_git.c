/* Our readers of git's formats, against git itself on random input. */
#include <fcntl.h>

#include "git/config.h"
#include "project/glob.h"
#include "unit.h"
#include "util/program.h"

#define PICK(array) ((array)[random_below(array_count(array))])

static char directory[] = "/tmp/like-git.XXXXXX";

static const char *shell(const char *script, const char *input)
{
	const struct program program = {
		.path = "sh",
		.args = strings_of("sh", "-c", script),
		.env = strings_of("PATH=/usr/bin:/bin", "GIT_CONFIG_NOSYSTEM=1"),
		.directory = directory,
		.input = bytes_from(input),
	};
	struct bytes output;

	assert_int_equal(program_run(&program, &output), 0);
	return output.data;
}

static const char *random_pattern(void)
{
	static const char *const parts[] = { "a",  "b",  "ab",   "*",      "?",   "**", "**",
					     "a*", "*b", "[!a]", "[a-b]*", "\\a", ".*", "*.?" };
	struct strings chosen = { 0 };

	for (size_t count = 1 + random_below(3); count > 0; count--)
		list_push(&chosen, PICK(parts));
	return arena_printf("%s%s%s%s", random_below(4) ? "" : "/", strings_join(chosen, "/"),
			    random_below(4) ? "" : "/", random_below(8) ? "" : "  ");
}

TEST(a_glob_covers_what_git_check_ignore_does)
{
	const struct strings paths =
		strings_split(shell("git init -q; for x in a b ab .a; do for y in a b; do mkdir -p $x/$y/a $x/$y/ab;"
				    "touch $x/ab $x/a.b $x/$y/b $x/$y/a/b $x/$y/ab/.a; done; done; touch c a.b;"
				    "find . -mindepth 1 -name .git -prune -o -printf '%y%P\\n'",
				    ""),
			      "\n");
	struct strings names = { 0 };

	list_each (path, paths)
		list_push(&names, *path + 1);

	for (int round = 0; round < 300; round++) {
		const char *pattern = random_pattern();
		struct strings covered = strings_of(pattern);
		struct globs globs = { 0 };
		struct glob glob;

		assert_int_equal(glob_parse(pattern, &glob), 0);
		list_push(&globs, glob);
		list_each (path, paths)
			if (globs_cover(globs, *path + 1, **path == 'd'))
				list_push(&covered, *path + 1);

		const char *input = arena_printf("%s\n%s\n", pattern, strings_join(names, "\n"));
		assert_string_equal(arena_printf("%s\n", strings_join(covered, "\n")),
				    shell("IFS= read -r line; printf '%s\\n' \"$line\" >.git/info/exclude;"
					  "printf '%s\\n' \"$line\"; git check-ignore --stdin || :",
					  input));
	}
}

static const char *as_git_lists(const char *text)
{
	struct git_settings settings;
	struct strings lines = { 0 };

	if (git_config_parse(bytes_from(text), &settings) < 0)
		return "refused";
	list_each (setting, settings)
		list_push(&lines, arena_printf("%s%s%s\n", git_setting_key(setting), setting->value ? "=" : "",
					       setting->value ? setting->value : ""));
	return strings_join(lines, "");
}

/* A setting that git sees and we do not would reach the host. */
TEST(a_configuration_holds_the_settings_that_git_lists)
{
	static const char *const pieces[] = {
		"\nKey=", "\nk = v", "\n", "\r\n", "\\\n", "\\\r\n", " ",     "\"\"",    "\" #\"",           "\"",
		"#",      ";",       "v",  "\\n",  "\\\\", "\\\"",   "\n[A]", "\n[a.B]", "\n[a \"B\\\"]\"]", "\f"
	};

	for (int round = 0; round < 400; round++) {
		struct strings text = strings_of("[s]k=");

		for (size_t count = random_below(9); count > 0; count--)
			list_push(&text, PICK(pieces));
		assert_string_equal(as_git_lists(strings_join(text, "")),
				    shell("list=$(git config -f - --list && echo .) && printf %s "
					  "\"${list%.}\" || printf refused",
					  strings_join(text, "")));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_glob_covers_what_git_check_ignore_does),
		cmocka_unit_test(a_configuration_holds_the_settings_that_git_lists),
	};

	if (!mkdtemp(directory))
		return 1;

	int failed = cmocka_run_group_tests(tests, NULL, NULL);
	return tree_remove(AT_FDCWD, directory) < 0 || failed;
}
