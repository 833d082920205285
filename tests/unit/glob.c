#include "project/glob.h"

#include "guard/classify.h"
#include "unit.h"

static bool covers(const char *pattern, const char *path, bool directory)
{
	struct globs globs = { 0 };
	struct glob glob;

	assert_int_equal(glob_parse(pattern, &glob), 0);
	list_push(&globs, glob);
	return globs_cover(globs, path, directory);
}

TEST(a_slash_anchors_a_pattern_and_a_last_one_asks_for_a_directory)
{
	assert_true(covers("*.pem", "a/b/key.pem", false));
	assert_false(covers("/*.pem", "a/key.pem", false));
	assert_false(covers("./key", "a/key", false));
	assert_true(covers("./key ", "key", false));
	assert_false(covers("keys/", "keys", false));
	assert_true(covers("keys/", "a/keys/one", false));
	assert_false(covers("keys/**", "keys", true));
}

TEST(a_pattern_that_could_match_nothing_is_refused)
{
	struct glob glob;

	assert_fails(glob_parse("!.env", &glob), "leading !");
	assert_fails(glob_parse("/", &glob), "within the project");
	assert_fails(glob_parse("../other", &glob), "within the project");
	assert_fails(glob_parse("~/.ssh", &glob), "within the project");
}

TEST(a_quoted_path_matches_itself_alone)
{
	assert_true(covers(glob_quote("!a [b]/*\\ "), "!a [b]/*\\ ", false));
	assert_false(covers(glob_quote("a/*"), "a/b", false));
	assert_null(glob_quote("a\n!b"));
}

TEST(many_stars_do_not_take_for_ever)
{
	struct strings parts = { 0 }, names = { 0 };

	for (int i = 0; i < 28; i++) {
		list_push(&parts, "**/*a*a*a*a*a*a*a*a");
		list_push(&names, "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa/aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaab");
	}
	assert_false(covers(arena_printf("%s/c/*", strings_join(parts, "/")), strings_join(names, "/"), false));
}

TEST(the_defaults_spare_templates_and_dependencies_and_give_way_to_the_keys)
{
	const struct oci_guard_globs keys = { .mask = strings_of("*.key"), .unprotect = strings_of("/free") };
	struct classifier classifier;

	assert_int_equal(classifier_init(&classifier, &keys), 0);
	assert_int_equal(classify(&classifier, "a/.env.local", false), GUARD_SECRET);
	assert_int_equal(classify(&classifier, ".env.local.example", false), 0);
	assert_int_equal(classify(&classifier, ".vscode/a/tasks.json", false), GUARD_PROTECTED);
	assert_int_equal(classify(&classifier, "node_modules/a/.vscode", true), 0);
	assert_int_equal(classify(&classifier, "node_modules/a.key", false), GUARD_MASKED);
	assert_int_equal(classify(&classifier, "free/.envrc", false), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_slash_anchors_a_pattern_and_a_last_one_asks_for_a_directory),
		cmocka_unit_test(a_pattern_that_could_match_nothing_is_refused),
		cmocka_unit_test(a_quoted_path_matches_itself_alone),
		cmocka_unit_test(many_stars_do_not_take_for_ever),
		cmocka_unit_test(the_defaults_spare_templates_and_dependencies_and_give_way_to_the_keys),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
