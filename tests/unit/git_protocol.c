#include "unit.h"

#include "git/protocol.h"
#include "util/cleanup.h"
#include "util/program.h"

#define A "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"
#define B "0123456789abcdef0123456789abcdef01234567"
#define ZERO "0000000000000000000000000000000000000000"
#define PERSON "A Name <a@b.test> 1700000000 +0100\n"
#define COMMIT_HEADERS "tree " A "\nparent " B "\nauthor " PERSON "committer " PERSON

/* A push with these lines, in which "|" stands for a NUL. The start of a pack follows. */
static struct bytes request(struct strings lines)
{
	struct buffer packets = { 0 };

	list_each (line, lines) {
		struct bytes data = bytes_from(*line);

		for (size_t i = 0; i < data.size; i++)
			if (data.data[i] == '|')
				data.data[i] = '\0';
		git_packet_put(&packets, data.data, data.size);
	}
	git_packet_put_flush(&packets);
	buffer_put(&packets, "PACK", 4);
	return packets.bytes;
}

static struct git_push push;
static struct bytes unread;

static int parse(struct bytes data)
{
	cleanup_fd int fd = memory_file(data);
	int result = git_push_read(fd, strlen(A), &push);

	assert_int_equal(fd_read_all(fd, "the rest", data.size, &unread), 0);
	return result;
}

#define parse_lines(...) parse(request(strings_of(__VA_ARGS__)))

static struct bytes usual_request(void)
{
	return request(strings_of("shallow " A "\n",
				  A " " B " refs/heads/moved| report-status side-band-64k agent=git/2",
				  ZERO " " A " refs/heads/new\n", B " " ZERO " refs/heads/old"));
}

TEST(a_push_is_read_up_to_its_pack)
{
	assert_int_equal(parse(usual_request()), 0);
	assert_string_equal(unread.data, "PACK");
	assert_true(push.side_band);
	assert_int_equal(push.updates.count, 3);
	assert_string_equal(push.updates.items[0].old, A);
	assert_string_equal(push.updates.items[0].new, B);
	assert_string_equal(push.updates.items[1].ref, "refs/heads/new");
	assert_null(push.updates.items[1].old);
	assert_null(push.updates.items[2].new);
}

TEST(what_is_not_offered_is_refused)
{
	assert_fails(parse_lines(A " " B " refs/heads/x| push-options"), "push-options");
	assert_fails(parse_lines(A " " B " refs/heads/x| report-status atomic"), "atomic");
	assert_fails(parse_lines("push-cert| report-status", "certificate version 0.1\n"), "does not update a ref");
	assert_fails(parse_lines(A " " B " refs/heads/x", "shallow " A), "does not update a ref");
	assert_fails(parse_lines("shallow " A "0"), "does not update a ref");
	assert_fails(parse_lines(A " " B " refs/heads/x", A " " B " refs/heads/y|"), "NUL");
	assert_fails(parse_lines(A " " B " refs/heads/x||atomic"), "NUL");
	assert_fails(parse_lines(A " " B " refs/heads/x", B " " A " refs/heads/x"), "twice");
	assert_fails(parse_lines(ZERO " " ZERO " refs/heads/x"), "to delete");
}

TEST(lengths_and_counts_are_bounded)
{
	struct strings updates = { 0 }, shallow = { 0 };
	const struct strings bad_lengths = strings_of("0001", "0004", "ffff", "00x9", "-005", " 005", "000A");

	list_each (length, bad_lengths)
		assert_fails(parse(bytes_from(*length)), "bad length");
	for (int i = 0; i < GIT_UPDATES_MAX; i++)
		list_push(&updates, arena_printf(A " " B " refs/heads/%d", i));
	assert_int_equal(parse(request(updates)), 0);
	list_push(&updates, A " " B " refs/heads/last");
	assert_fails(parse(request(updates)), "more than");
	for (int i = 0; i <= GIT_SHALLOW_LINES_MAX; i++)
		list_push(&shallow, "shallow " A);
	assert_fails(parse(request(shallow)), "more than");
}

TEST(odd_ref_names_are_refused)
{
	const struct strings odd =
		strings_of("", "a/../main", "a b", "a:main", "a*", "a\n", "a\033[2J", "a/.b", "a.lock", "a.lock/b",
			   "a//b", "a/", "a.", "a@{1}", "a^{}", "a\\b", "a\xff", arena_printf("%0*d", GIT_REF_MAX, 0));

	list_each (name, odd)
		assert_false(git_ref_is_valid(arena_printf(GIT_BRANCHES "%s", *name)));
	assert_false(git_ref_is_valid("HEAD"));
	assert_true(git_ref_is_valid(GIT_BRANCHES "agent/fix-1.2_caf\xc3\xa9"));
}

/* Whatever is accepted is safe as part of git's arguments, and was spelled out in the request. */
TEST(a_damaged_push_is_refused_or_means_what_it_says)
{
	static const char bytes[] = "0019af/. \n:*-+\xff";
	int accepted = 0, refused = 0;

	for (int round = 0; round < 4000; round++) {
		struct bytes data = usual_request();

		for (size_t edits = 1 + random_below(3); edits > 0; edits--)
			data.data[random_below(data.size)] = bytes[random_below(sizeof(bytes))];
		if (random_below(8) == 0)
			data.size = random_below(data.size);
		if (parse(data) < 0) {
			refused++;
			continue;
		}
		accepted++;
		list_each (update, push.updates) {
			const char *ids = arena_printf("%s%s", update->old ?: ZERO, update->new ?: ZERO);
			const char *line = arena_printf("%.40s %s %s", ids, ids + strlen(A), update->ref);

			assert_int_equal(strspn(ids, "0123456789abcdef"), 2 * strlen(A));
			assert_non_null(text_after(update->ref, "refs/"));
			assert_null(strpbrk(update->ref, " \n:*\xff"));
			assert_non_null(memmem(data.data, data.size, line, strlen(line)));
		}
	}
	assert_true(accepted > 100 && refused > 100);
}

static const char *type_of(const char *object)
{
	return git_signable_type(bytes_from(object));
}

TEST(only_commits_and_tags_are_signable)
{
	assert_string_equal(type_of(COMMIT_HEADERS "\nSubject\n"), "commit");
	assert_string_equal(type_of(COMMIT_HEADERS "mergetag object " A "\n type commit\n \n text\n\nMerge\n"),
			    "commit");
	assert_string_equal(type_of("object " A "\ntype commit\ntag v1\ntagger " PERSON "\nText\n"), "tag");

	assert_null(type_of(""));
	assert_null(type_of("I owe you.\n" COMMIT_HEADERS "\nSubject\n"));
	assert_null(type_of(COMMIT_HEADERS "other header\n\nSubject\n"));
	assert_null(type_of(COMMIT_HEADERS));
	assert_null(type_of("tree " A "0\nauthor " PERSON "committer " PERSON "\n"));
	assert_null(type_of("certificate version 0.1\npusher " PERSON "\n" A " " B " refs/heads/main\n"));

	struct bytes with_nul = bytes_from(COMMIT_HEADERS "\nSubject\n");
	with_nul.data[with_nul.size - 2] = '\0';
	assert_null(git_signable_type(with_nul));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_push_is_read_up_to_its_pack),
		cmocka_unit_test(what_is_not_offered_is_refused),
		cmocka_unit_test(lengths_and_counts_are_bounded),
		cmocka_unit_test(odd_ref_names_are_refused),
		cmocka_unit_test(a_damaged_push_is_refused_or_means_what_it_says),
		cmocka_unit_test(only_commits_and_tags_are_signable),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
