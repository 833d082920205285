#include "container/terminal/escapes.h"

#include <regex.h>

#include "unit.h"

#define OSC "\033]"
#define ST "\033\\"

/* Filters `text` in pieces of at most `piece` bytes. Each output buffer has just the promised room. */
static const char *filtered(const char *text, size_t piece)
{
	struct escape_filter filter = { 0 };
	const char *all = "";

	while (*text) {
		size_t size = strnlen(text, 1 + random_below(piece));
		char *output = malloc(ESCAPE_OUTPUT_MAX(size));

		all = arena_printf("%s%.*s", all, (int)escape_filter(&filter, text, size, output), output);
		free(output);
		text += size;
	}
	return all;
}

/* clang-format off */
static const char *const ordinary[] = {
	"plain\r\n\t\a", "\xc2\xa9 \xe2\x9d\xaf \xf0\x9f\x90\x9d", "\033[?1049h", "\033[38:2::1:2:3m", "\033[6n", "\033[>1u",
	"\033[22;0t", "\033[2 q", "\0337", "\033(B", "\033M", "\033c", OSC "0;t\xc3\xaftle\a", OSC "11;?" ST, OSC "104\a",
	OSC "112" ST, OSC "8;;https://example.com" ST, OSC "52;c;aGk=\a", OSC "52;;aGk=" ST, OSC "9;done\a",
	OSC "9;4;1;50" ST, OSC "133;A\a", "\033P+q544e" ST, "\033P$qm" ST, "\033P0;1q#0~-" ST, "\033_Ga=d" ST,
	"\033_Ga=t,t=d,f=24;AAAA" ST,
};

static const char *const dangerous[] = {
	OSC "52;c;?\a", OSC "52;;?" ST, OSC "052;c;?\a", OSC "5\n2;c;?\a", OSC "52;c;\177?\a", OSC "5522;type=read;" ST,
	OSC "5113;ac=send" ST, OSC "1337;File=name=eA==:eA==\a", OSC "1337;RequestUpload=format=tgz\a",
	OSC "51;Efind-file x" ST, OSC "9;7;calc" ST, "\033P@kitty-cmd{\"cmd\":\"launch\"}" ST, "\033P1000p" ST,
	"\033Ptmux;\033" OSC "52;c;?\a", "\033_Ga=T,t=f;L3g=" ST, "\033_Gt=d,t=t;L3g=" ST, "\033^x" ST, "\033[5i",
	"\033[21t",
};
/* clang-format on */

TEST(ordinary_sequences_pass_and_dangerous_ones_vanish_in_any_mix_and_any_pieces)
{
	for (int round = 0; round < 2000; round++) {
		const char *input = "", *expected = "";

		for (int i = 0; i < 6; i++) {
			const char *good = ordinary[random_below(array_count(ordinary))];
			const char *bad = random_below(2) ? dangerous[random_below(array_count(dangerous))] : "";

			input = arena_printf("%s%s%s", input, bad, good);
			expected = arena_printf("%s%s", expected, good);
		}
		assert_string_equal(filtered(input, 1 + random_below(40)), expected);
	}
}

/* Leaves out the bytes that a terminal may skip within a sequence. */
static const char *without_skipped_bytes(const char *text)
{
	return strings_join(strings_split(text, "\n\177"), "");
}

TEST(no_mix_of_fragments_yields_a_dangerous_sequence)
{
	static const char *const fragments[] = { "\033",   OSC,    ST,      "]",       "5",      "2",
						 "52;",    "c;",   ";",     "?",       "\a",     "\n",
						 "\177",   "\030", "\xc2",  "\x9d",    "\033P",  "@kitty",
						 "\033_G", "a=d",  ",t=f;", "\033[5i", "\033]5", "\033^" };
	regex_t danger;
	int dangerous_inputs = 0;

	assert_int_equal(regcomp(&danger, "\033]52;c?;[?]|\033P@|\033_G[a=d]*,t=f|\033\\[5i", REG_EXTENDED), 0);
	for (int round = 0; round < 30000; round++) {
		void *mark = arena_mark();
		const char *input = "";

		for (int i = 0; i < 10; i++)
			input = arena_printf("%s%s", input, fragments[random_below(array_count(fragments))]);

		const char *output = filtered(input, 100);
		dangerous_inputs += regexec(&danger, input, 0, NULL, 0) == 0;
		assert_null(strstr(output, "\xc2\x9d"));
		assert_int_equal(regexec(&danger, without_skipped_bytes(output), 0, NULL, 0), REG_NOMATCH);
		assert_string_equal(filtered(input, 1), output);
		arena_release(mark);
	}
	assert_true(dangerous_inputs > 500);
	regfree(&danger);
}

TEST(a_head_that_is_too_long_is_dropped_and_a_long_body_passes)
{
	const char *zeroes = arena_printf("%0*d", 10 * ESCAPE_HEAD_MAX, 0);
	const char *copy = arena_printf(OSC "52;c;%s\a", zeroes);

	assert_string_equal(filtered(arena_printf("a" OSC "%s52;c;?\ab", zeroes), 500), "ab");
	assert_string_equal(filtered(copy, 500), copy);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(ordinary_sequences_pass_and_dangerous_ones_vanish_in_any_mix_and_any_pieces),
		cmocka_unit_test(no_mix_of_fragments_yields_a_dangerous_sequence),
		cmocka_unit_test(a_head_that_is_too_long_is_dropped_and_a_long_body_passes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
