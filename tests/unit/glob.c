#include "project/glob.h"

#include "project/names.h"
#include "unit.h"
#include "util/path.h"

static struct glob parsed(const char *pattern)
{
	struct glob glob;

	assert_int_equal(glob_parse(pattern, &glob), 0);
	return glob;
}

static bool matches(struct glob glob, const char *path)
{
	return globs_match((struct globs){ &glob, 1, 0 }, path, true);
}

static bool covers(const char *pattern, const char *path, bool directory)
{
	struct glob glob = parsed(pattern);
	const struct globs globs = { &glob, 1, 0 };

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
	assert_fails(glob_parse("*.{txt,pem}", &glob), "one pattern for each");
	assert_fails(glob_parse("{a/b,c}/d", &glob), "one pattern for each");
	assert_fails(glob_parse("key[0-9", &glob), "add the ]");
	assert_fails(glob_parse("[]", &glob), "add the ]");
	assert_fails(glob_parse("[[:digit:]", &glob), "add the ]");
	assert_fails(glob_parse("[a/b]", &glob), "add the ]");
	assert_fails(glob_parse("keys\\", &glob), "backslash");
	assert_fails(glob_parse("keys\\/a", &glob), "backslash");

	const char *deep = "a";
	for (int parts = 1; parts < 60; parts++)
		deep = path_join(deep, "a");
	assert_true(covers(deep, deep, false));
	assert_fails(glob_parse(path_join(deep, "a"), &glob), "more than 60 parts");
}

TEST(braces_and_brackets_that_can_match_are_taken)
{
	assert_true(covers("{{name}}/a,b", "{{name}}/a,b", false));
	assert_true(covers("\\{a,b}", "{a,b}", false));
	assert_true(covers("[]{,}][[:digit:]]\\\\", "]1\\", false));
	assert_true(covers(glob_quote("{a,b}"), "{a,b}", false));
}

TEST(case_is_ignored_only_on_request)
{
	static const char *const pairs[][2] = {
		{ ".Env", "a/.eNV" }, { "Keys/*.pem", "kEYS/a.PEM" }, { "[a-c]x", "BX" }, { "key*", "KEYS" }
	};

	array_each (pair, pairs) {
		struct glob glob = parsed((*pair)[0]);

		assert_false(matches(glob, (*pair)[1]));
		glob.folds_case = true;
		assert_true(matches(glob, (*pair)[1]));
	}
}

TEST(a_pattern_is_under_way_between_its_first_named_part_and_its_last)
{
	const struct glob hooks = parsed("**/.github/hooks"), deep = parsed("a/**/b"), name = parsed(".env");

	assert_true(glob_is_under_way(&hooks, "a/.github"));
	assert_false(glob_is_under_way(&hooks, "a"));
	assert_false(glob_is_under_way(&hooks, ""));
	assert_false(glob_is_under_way(&hooks, ".github/hooks"));
	assert_false(glob_is_under_way(&hooks, ".github/workflows"));
	assert_true(glob_is_under_way(&deep, "a/x/y"));
	assert_false(glob_is_under_way(&deep, "x/a"));
	assert_false(glob_is_under_way(&name, "a"));
	assert_int_equal(glob_progress(&hooks, "a/b"), glob_progress(&hooks, ""));
	assert_int_not_equal(glob_progress(&hooks, "a/.github"), glob_progress(&hooks, ""));
	assert_int_equal(glob_progress(&deep, "x"), 0);
}

static const char *random_path(size_t most, size_t kinds)
{
	static const char *const names[] = { "a", "b", "ab", "*", "**", "a*" };
	struct strings chosen = { 0 };

	for (size_t count = 1 + random_below(most); count > 0; count--)
		list_push(&chosen, names[random_below(kinds)]);
	return strings_join(chosen, "/");
}

TEST(directories_with_equal_progress_have_the_same_matches_below_them)
{
	int matched = 0;

	for (int round = 0; round < 20000; round++) {
		void *mark = arena_mark();
		const struct glob glob = parsed(random_path(4, 6));
		const char *one = random_path(3, 3), *other = random_path(3, 3), *below = random_path(2, 3);

		if (glob_progress(&glob, one) == glob_progress(&glob, other)) {
			assert_int_equal(matches(glob, path_join(one, below)), matches(glob, path_join(other, below)));
			matched += matches(glob, path_join(one, below));
		}
		arena_release(mark);
	}
	assert_true(matched > 500);
}

static bool is_among(const char *const *patterns, const char *path)
{
	bool covered = false;

	for (; *patterns; patterns++) {
		assert_int_equal(covers(*patterns, path, true), covers(*patterns, path_join("deeper", path), true));
		covered |= covers(*patterns, path, true);
	}
	return covered;
}

TEST(the_default_names_hold_at_any_depth_and_spare_ordinary_work)
{
	const struct strings masked = strings_split(".env .env.local .env~ #.env# .env.swp .env___jb_tmp___", " ");
	const struct strings protected = strings_split(
		"lefthook-local.yml .lefthook-local.toml .config/lefthook.jsonc .lefthook/pre-commit/a .github/hooks/a "
		".github/mcp.json .github/lsp.json .github/extensions/a .github/copilot/settings.json opencode.jsonc "
		".kiro/hooks/a .vscode/tasks.json mise.local.toml .config/mise/config.toml",
		" ");
	const struct strings ordinary = strings_split(
		"Makefile package.json AGENTS.md .github/workflows/ci.yml lefthook.go src/mise/main.rs .environment",
		" ");

	list_each (path, masked)
		assert_true(is_among(names_masked, *path));
	list_each (path, protected)
		assert_true(is_among(names_protected, *path));
	list_each (path, ordinary)
		assert_false(is_among(names_masked, *path) || is_among(names_protected, *path));
	assert_true(is_among(names_templates, ".env.example"));
	assert_true(is_among(names_dependencies, "node_modules/a"));
	assert_true(is_among(names_worktrees, ".claude/worktrees/a"));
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

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_slash_anchors_a_pattern_and_a_last_one_asks_for_a_directory),
		cmocka_unit_test(a_pattern_that_could_match_nothing_is_refused),
		cmocka_unit_test(braces_and_brackets_that_can_match_are_taken),
		cmocka_unit_test(case_is_ignored_only_on_request),
		cmocka_unit_test(a_pattern_is_under_way_between_its_first_named_part_and_its_last),
		cmocka_unit_test(directories_with_equal_progress_have_the_same_matches_below_them),
		cmocka_unit_test(the_default_names_hold_at_any_depth_and_spare_ordinary_work),
		cmocka_unit_test(a_quoted_path_matches_itself_alone),
		cmocka_unit_test(many_stars_do_not_take_for_ever),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
