#include <fcntl.h>
#include <sys/stat.h>

#include "unit.h"
#include "util/cleanup.h"
#include "util/program.h"

static char directory[] = "/tmp/agent-runc-unit.XXXXXX";

static int enter_directory(void **state)
{
	(void)state;
	return mkdtemp(directory) ? chdir(directory) : -1;
}

static int remove_directory(void **state)
{
	(void)state;
	return tree_remove(AT_FDCWD, directory);
}

static void create(const char *path, const char *text)
{
	assert_int_equal(file_replace(AT_FDCWD, path, text, strlen(text), 0600), 0);
}

TEST(a_file_is_read_up_to_the_limit_and_no_further)
{
	struct bytes content;

	create("five", "12345");
	assert_int_equal(file_read(AT_FDCWD, "five", 5, &content), 0);
	assert_string_equal(content.data, "12345");
	assert_fails(file_read(AT_FDCWD, "five", 4, &content), "five is larger than the limit of 4 bytes");

	assert_int_equal(truncate("five", (off_t)1 << 32), 0);
	assert_fails(file_read(AT_FDCWD, "five", 4096, &content), "larger than the limit");
}

TEST(a_fifo_is_refused_without_blocking)
{
	struct bytes content;

	assert_int_equal(mkfifo("fifo", 0600), 0);
	assert_fails(file_read(AT_FDCWD, "fifo", 100, &content), "fifo is not a regular file");
}

TEST(a_replacement_leaves_no_draft_even_if_it_fails)
{
	struct strings names;

	assert_int_equal(dir_create("replace/taken/deep", 0700), 0);
	create("replace/file", "old");
	create("replace/file", "new");
	assert_fails(file_replace(AT_FDCWD, "replace/taken", "x", 1, 0600), "is a directory");
	assert_int_equal(dir_list(AT_FDCWD, "replace", &names), 0);
	assert_int_equal(names.count, 2);
}

TEST(a_directory_that_others_can_write_is_not_private)
{
	cleanup_fd int fd = dir_open_private("private/new");

	assert_true(fd >= 0);
	assert_int_equal(fchmod(fd, 0777), 0);
	assert_fails(dir_open_private("private/new"), "other users can write");
}

TEST(removing_a_tree_follows_no_link)
{
	assert_int_equal(dir_create("kept", 0700), 0);
	create("kept/file", "x");
	assert_int_equal(dir_create("tree/locked", 0700), 0);
	assert_int_equal(symlink("../../kept", "tree/locked/link"), 0);
	assert_int_equal(chmod("tree/locked", 0), 0);

	assert_int_equal(tree_remove(AT_FDCWD, "tree"), 0);
	assert_int_equal(access("tree", F_OK), -1);
	assert_int_equal(access("kept/file", F_OK), 0);
	assert_int_equal(tree_remove(AT_FDCWD, "tree"), 0);
}

TEST(a_program_gets_its_input_and_a_failure_quotes_it)
{
	struct program cat = { .path = "cat", .input = bytes_from("hello") };
	struct program bad = { .path = "sh", .args = strings_of("sh", "-c", "echo one; echo two >&2; exit 3") };
	struct bytes output;

	assert_int_equal(program_run(&cat, &output), 0);
	assert_string_equal(output.data, "hello");
	assert_fails(program_run(&bad, NULL), "sh failed with exit status 3: one; two");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_file_is_read_up_to_the_limit_and_no_further),
		cmocka_unit_test(a_fifo_is_refused_without_blocking),
		cmocka_unit_test(a_replacement_leaves_no_draft_even_if_it_fails),
		cmocka_unit_test(a_directory_that_others_can_write_is_not_private),
		cmocka_unit_test(removing_a_tree_follows_no_link),
		cmocka_unit_test(a_program_gets_its_input_and_a_failure_quotes_it),
	};

	return cmocka_run_group_tests(tests, enter_directory, remove_directory);
}
