#include "util/path.h"

#include "unit.h"

TEST(a_joined_path_has_one_slash_at_the_seam)
{
	assert_string_equal(path_join("/a", "b"), "/a/b");
	assert_string_equal(path_join("/a/", "/b"), "/a/b");
	assert_string_equal(path_join("/", "b"), "/b");
	assert_string_equal(path_join("/a", ""), "/a");
}

TEST(a_clean_path_never_climbs_above_the_root)
{
	assert_string_equal(path_clean("a//b/./c/../"), "/a/b");
	assert_string_equal(path_clean("/../../a/.../.."), "/a");
	assert_string_equal(path_clean(""), "/");
}

TEST(below_goes_by_whole_components)
{
	assert_string_equal(path_below("/home/me/x", "/home/me"), "x");
	assert_string_equal(path_below("/home/me", "/home/me"), "");
	assert_string_equal(path_below("/home", "/"), "home");
	assert_null(path_below("/home/mel", "/home/me"));
	assert_null(path_below("/home", "/home/me"));
}

TEST(the_innermost_directory_is_found_in_any_order)
{
	assert_string_equal(path_innermost(strings_of("/a", "/a/b", "/"), "/a/b/c"), "/a/b");
	assert_string_equal(path_innermost(strings_of("/a/b", "/a"), "/a"), "/a");
	assert_null(path_innermost(strings_of("/a/b", "/b"), "/a/bc"));
}

TEST(any_clean_path_is_its_parent_and_its_name)
{
	static const char *const pieces[] = { "/", "/", ".", "..", "a", "b" };

	for (int i = 0; i < 5000; i++) {
		struct strings parts = { 0 };

		for (size_t left = random_below(12); left > 0; left--)
			list_push(&parts, pieces[random_below(array_count(pieces))]);

		const char *path = path_clean(strings_join(parts, ""));
		assert_null(strstr(arena_printf("%s/", path), "/../"));
		assert_string_equal(path_clean(path), path);
		assert_string_equal(path_join(path_parent(path), path_name(path)), path);
		assert_string_equal(path_below(path, path_parent(path)), path_name(path));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_joined_path_has_one_slash_at_the_seam),
		cmocka_unit_test(a_clean_path_never_climbs_above_the_root),
		cmocka_unit_test(below_goes_by_whole_components),
		cmocka_unit_test(the_innermost_directory_is_found_in_any_order),
		cmocka_unit_test(any_clean_path_is_its_parent_and_its_name),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
