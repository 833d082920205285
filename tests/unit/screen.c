#include "sandbox/detached/screen.h"

#include "unit.h"

static struct screen *screen_after(const char *output)
{
	struct screen *screen = arena_new(struct screen);

	screen_feed(screen, output, strlen(output));
	return screen;
}

TEST(the_history_keeps_what_draws_and_drops_queries_titles_and_bells)
{
	const struct screen *screen =
		screen_after("a\033[1;31mb\033[6n\033[c\033[>q\033]0;title\a\033P+q54\033\\\a\033(Bc\r\n");

	assert_string_equal(screen_history(screen).data, "a\033[1;31mbc\r\n");
}

TEST(the_alternate_screen_leaves_no_history)
{
	assert_string_equal(screen_history(screen_after("a\033[?1049hframe\033[?1049lb")).data, "ab");
}

TEST(only_the_modes_that_differ_from_a_new_terminals_are_entered_and_left)
{
	const struct screen *screen = screen_after("\033[?1000;2004;9999h\033[?25l\033[?1000l\033[?1l\033[>1u");

	assert_string_equal(screen_enter_modes(screen), "\033[?25l\033[?2004h\033[>1u");
	assert_string_equal(screen_leave_modes(screen), "\033[<u\033[?25h\033[?2004l\033[m");
}

TEST(a_full_history_loses_its_oldest_lines_whole)
{
	struct screen *screen = screen_after("");

	for (int number = 0; number < 50000; number++) {
		const char *line = arena_printf("line %d\n", number);

		screen_feed(screen, line, strlen(line));
	}

	const struct bytes history = screen_history(screen);
	assert_in_range(history.size, SCREEN_HISTORY_MAX / 2 - 20, SCREEN_HISTORY_MAX);
	assert_non_null(text_after(history.data, "line "));
	assert_true(text_ends_with(history.data, "\nline 49999\n"));
}

TEST(any_output_gives_a_history_that_sets_no_mode_and_replays_as_itself)
{
	static const char *const pieces[] = { "\033", "[",  "]",  "?", ">",
					      "1049", "25", ";",  "h", "l",
					      "m",    "u",  "\a", "x", "00000000000000000000000000000000" };

	for (int round = 0; round < 500; round++) {
		void *mark = arena_mark();
		struct screen *screen = screen_after("");

		for (int count = 0; count < 200; count++) {
			const char *piece = pieces[random_below(array_count(pieces))];

			screen_feed(screen, piece, strlen(piece));
		}

		const struct screen *replayed = screen_after(screen_history(screen).data);
		assert_string_equal(screen_history(replayed).data, screen_history(screen).data);
		assert_string_equal(screen_enter_modes(replayed), "");
		arena_release(mark);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_history_keeps_what_draws_and_drops_queries_titles_and_bells),
		cmocka_unit_test(the_alternate_screen_leaves_no_history),
		cmocka_unit_test(only_the_modes_that_differ_from_a_new_terminals_are_entered_and_left),
		cmocka_unit_test(a_full_history_loses_its_oldest_lines_whole),
		cmocka_unit_test(any_output_gives_a_history_that_sets_no_mode_and_replays_as_itself),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
