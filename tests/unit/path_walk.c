#include "util/path_walk.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "unit.h"
#include "util/arena.h"
#include "util/file.h"
#include "util/path.h"
#include "util/text.h"

static const char *top;

static int make_tree(void **state)
{
	(void)state;
	top = path_real(mkdtemp(arena_strdup("/tmp/path-walk.XXXXXX")));
	return chdir(top) || mkdir("a", 0700) || mkdir("a/b", 0700) || symlink("a/b", "deep") ||
	       symlink("..", "a/up") || symlink(path_join(top, "deep"), "a/b/again") || symlink("a/new", "dangling") ||
	       symlink("loop", "loop");
}

static int remove_tree(void **state)
{
	(void)state;
	return chdir("/") || tree_remove(AT_FDCWD, top);
}

/* Lists the steps below the top, with "@" after a link and "?" after a missing name. */
static int note(const struct path_step *step, void *steps)
{
	const char *name = path_below(step->path, top);

	if (!text_empty(name))
		list_push((struct strings *)steps,
			  arena_printf("%s%s%s", name, step->target ? "@" : "", step->missing ? "?" : ""));
	return 0;
}

static void assert_walk(const char *path, const char *expected_steps, const char *expected_end)
{
	struct strings steps = { 0 };
	const char *end;

	assert_int_equal(path_walk(path_join(top, path), note, &steps, &end), 0);
	assert_string_equal(strings_join(steps, " "), expected_steps);
	assert_string_equal(end, path_join(top, expected_end));
}

TEST(every_name_and_link_on_the_way_is_a_step)
{
	assert_walk("a/b/again/.//..", "a a/b a/b/again@ deep@ a a/b a", "a");
}

TEST(a_missing_file_ends_where_it_would_be_created)
{
	assert_walk("dangling/file", "dangling@ a a/new? a/new/file?", "a/new/file");
}

static int stop_at_link(const struct path_step *step, void *rest)
{
	*(const char **)rest = step->rest;
	return step->target ? 7 : 0;
}

TEST(a_visitor_or_a_loop_ends_the_walk)
{
	struct strings steps = { 0 };
	const char *end, *rest;

	assert_int_equal(path_walk(path_join(top, "deep/x/y"), stop_at_link, &rest, &end), 7);
	assert_string_equal(rest, "x/y");
	assert_int_equal(path_walk(path_join(top, "loop"), note, &steps, &end), -1);
	assert_int_equal(errno, ELOOP);
}

TEST(any_path_that_exists_ends_where_realpath_does)
{
	static const char *const names[] = { "a", "b", "deep", "up", "again", ".", ".." };
	unsigned seed = 1, compared = 0;

	for (int i = 0; i < 2000; i++) {
		struct strings steps = { 0 };
		const char *path = top, *end;

		for (int depth = rand_r(&seed) % 6; depth >= 0; depth--)
			path = path_join(path, names[(size_t)rand_r(&seed) % array_count(names)]);
		if (!path_real(path))
			continue;
		assert_int_equal(path_walk(path, note, &steps, &end), 0);
		assert_string_equal(end, path_real(path));
		compared++;
	}
	assert_true(compared > 200);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_name_and_link_on_the_way_is_a_step),
		cmocka_unit_test(a_missing_file_ends_where_it_would_be_created),
		cmocka_unit_test(a_visitor_or_a_loop_ends_the_walk),
		cmocka_unit_test(any_path_that_exists_ends_where_realpath_does),
	};

	return cmocka_run_group_tests(tests, make_tree, remove_tree);
}
