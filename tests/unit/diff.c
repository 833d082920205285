/* The line diff, against the textbook longest common subsequence. review/diff.bats checks patches with git. */
#include <sys/param.h>

#include "project/diff.h"
#include "unit.h"

enum {
	SHORT_MAX = 40
};

static struct bytes random_text(size_t lines, size_t kinds)
{
	struct buffer text = { 0 };

	buffer_reserve(&text, 0);
	for (size_t i = 0; i < lines; i++) {
		const char *line = arena_printf("%zu\n", random_below(kinds));

		buffer_put(&text, line, strlen(line));
	}
	if (lines && !random_below(4))
		text.bytes.size--;
	return text.bytes;
}

static bool is_same(struct bytes a, struct bytes b)
{
	return a.size == b.size && (!a.size || memcmp(a.data, b.data, a.size) == 0);
}

static void put_lines(struct buffer *buffer, const struct diff_text *text, size_t start, size_t end, bool only_common)
{
	for (size_t i = start; i < end; i++)
		if (text->common[i] || !only_common)
			buffer_put(buffer, diff_line(text, i).data, diff_line(text, i).size);
}

/* Asserts that the hunks turn one text into the other, and returns how many lines are common. */
static size_t check(const struct diff *diff)
{
	struct buffer patched = { 0 }, common_before = { 0 }, common_after = { 0 };
	size_t done = 0, common = 0;

	for (struct diff_hunk hunk = { 0 }; diff_next_hunk(diff, &hunk); done = hunk.before.end) {
		assert_true(hunk.before.start >= done);
		put_lines(&patched, &diff->before, done, hunk.before.start, false);
		put_lines(&patched, &diff->after, hunk.after.start, hunk.after.end, false);
	}
	put_lines(&patched, &diff->before, done, diff->before.count, false);
	assert_true(is_same(patched.bytes, diff->after.bytes));

	put_lines(&common_before, &diff->before, 0, diff->before.count, true);
	put_lines(&common_after, &diff->after, 0, diff->after.count, true);
	assert_true(is_same(common_before.bytes, common_after.bytes));

	for (size_t i = 0; i < diff->before.count; i++)
		common += diff->before.common[i];
	return common;
}

static size_t longest_common(const struct diff *diff)
{
	size_t table[SHORT_MAX + 1][SHORT_MAX + 1] = { 0 };

	for (size_t x = 0; x < diff->before.count; x++)
		for (size_t y = 0; y < diff->after.count; y++)
			if (is_same(diff_line(&diff->before, x), diff_line(&diff->after, y)))
				table[x + 1][y + 1] = table[x][y] + 1;
			else
				table[x + 1][y + 1] = MAX(table[x][y + 1], table[x + 1][y]);
	return table[diff->before.count][diff->after.count];
}

TEST(short_random_texts_get_a_shortest_diff)
{
	for (int i = 0; i < 5000; i++) {
		const size_t kinds = 1 + random_below(30);
		const struct bytes before = random_text(random_below(SHORT_MAX), kinds);
		const struct diff diff = diff_compare(before, random_text(random_below(SHORT_MAX), kinds));

		assert_int_equal(check(&diff), longest_common(&diff));
	}
}

TEST(a_long_block_of_new_lines_leaves_the_old_ones_common)
{
	const char *old = random_text(3000, 1000).data;
	struct strings added = { 0 };

	for (int i = 0; i < 20000; i++)
		list_push(&added, i % 20 ? arena_printf("new %d", i) : "7");

	const struct diff diff =
		diff_compare(bytes_from(old), bytes_from(arena_printf("%s\n%s", strings_join(added, "\n"), old)));
	assert_int_equal(check(&diff), 3000);
}

/* The shortest diff of the larger pair would take some 10^11 steps. */
TEST(texts_that_need_many_rounds_or_too_many_steps_still_get_a_correct_diff)
{
	for (size_t lines = 5000; lines <= 500000; lines *= 100) {
		const struct bytes before = random_text(lines, 50);
		const struct diff diff = diff_compare(before, random_text(lines, 50));

		assert_true(check(&diff) > 1000);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(short_random_texts_get_a_shortest_diff),
		cmocka_unit_test(a_long_block_of_new_lines_leaves_the_old_ones_common),
		cmocka_unit_test(texts_that_need_many_rounds_or_too_many_steps_still_get_a_correct_diff),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
