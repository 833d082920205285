/* The shared primitives: programs, children, untrusted files, looks, copies, records and locks. */
#include <sys/resource.h>
#include <sys/stat.h>

#include "libocispec/record.h"
#include "libocispec/table.h"
#include "unit.h"
#include "util/child.h"
#include "util/cleanup.h"
#include "util/copy.h"
#include "util/lock.h"
#include "util/look.h"
#include "util/path.h"
#include "util/program.h"
#include "util/untrusted.h"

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

static void create(const char *path, const char *text, mode_t mode)
{
	assert_int_equal(dir_create(path_parent(path), 0700), 0);
	assert_int_equal(file_replace(AT_FDCWD, path, text, strlen(text), mode), 0);
}

static int open_directory(const char *path)
{
	return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

TEST(a_program_on_path_is_neither_run_nor_offered_to_a_child)
{
	const char *planted = path_join(directory, "venv"), *path = arena_printf("%s:/usr/bin:/bin", planted);
	const struct program shell = { "sh", strings_of("sh", "-c", "id -u"),
				       .env = strings_of(arena_printf("PATH=%s", path)) };
	struct program by_path = shell;
	struct bytes output;

	create("venv/id", "#!/bin/sh\necho planted\n", 0700);
	create("venv/only-here", "#!/bin/sh\n", 0700);
	setenv("PATH", path, 1);

	assert_null(path_below(program_find("id"), planted));
	assert_fails(program_run(&(struct program){ .path = "only-here" }, NULL), "only-here is not installed");
	assert_int_equal(program_run(&shell, &output), 0);
	assert_string_equal(output.data, arena_printf("%u\n", geteuid()));

	/* The control: a program that is named by its path, such as a hook, keeps the environment that it is given. */
	by_path.path = "/bin/sh";
	assert_int_equal(program_run(&by_path, &output), 0);
	assert_string_equal(output.data, "planted\n");
}

TEST(package_managers_count_but_no_path_that_only_starts_like_theirs)
{
	setenv("HOME", directory, 1);
	setenv("PATH",
	       arena_printf("/nix/store/abc-tool/bin:/nix/store/../../evil:/nix/store-evil:evil::"
			    "/home/linuxbrew/.linuxbrew/bin:%s/.nix-profile/bin",
			    directory),
	       1);
	create(".nix-profile/bin/from-nix", "#!/bin/sh\n", 0700);

	const char *trusted = program_environment((struct strings){ 0 }).items[0];
	assert_non_null(strstr(trusted, ":/nix/store/abc-tool/bin:/home/linuxbrew/.linuxbrew/bin:"));
	assert_non_null(strstr(trusted, ":/usr/local/bin:"));
	assert_null(strstr(trusted, "evil"));
	assert_true(program_is_installed("from-nix"));
}

static int fail_in_child(void *context)
{
	errno = EROFS;
	return fail_errno("write %s", (const char *)context);
}

static int die_in_child(void *context)
{
	(void)context;
	_exit(0);
}

static int count_open(void *context)
{
	const int *fds = context;

	return (fcntl(fds[0], F_GETFD) >= 0) + (fcntl(fds[1], F_GETFD) >= 0);
}

TEST(a_child_returns_its_result_or_its_failure)
{
	int fds[] = { open_directory("."), open_directory(".") };

	assert_fails(child_call("the child", fail_in_child, "it"), "write it: read-only file system");
	assert_int_equal(errno, EROFS);
	assert_fails(child_call("the child", die_in_child, NULL), "the child ended before it had finished");
	assert_int_equal(child_call("the child", count_open, fds), 2);
	assert_int_equal(child_result("the child", child_start("the child", count_open, fds, fds[0])), 1);
}

TEST(an_untrusted_path_leads_through_no_link_and_to_no_fifo)
{
	struct bytes content;

	create("top/dir/file", "text", 0600);
	create("secret", "secret", 0600);
	assert_int_equal(symlink("dir", "top/link") | symlink("file", "top/dir/alias") | mkfifo("top/fifo", 0600), 0);
	cleanup_fd int top = open_directory("top");

	assert_int_equal(untrusted_read(top, "dir/file", 4, &content), 1);
	assert_string_equal(content.data, "text");
	assert_int_equal(untrusted_read(top, "dir/missing", 4, &content), 0);
	assert_fails(untrusted_read(top, "dir/file", 3, &content), "larger than the limit");
	assert_fails(untrusted_read(top, "link/file", 9, &content), "symbolic links");
	assert_fails(untrusted_read(AT_FDCWD, "top/link/file", 9, &content), "symbolic links");
	assert_fails(untrusted_read(top, "dir/alias", 9, &content), "not a regular file");
	assert_fails(untrusted_read(top, "fifo", 9, &content), "not a regular file");
	assert_fails(untrusted_read(top, "../secret", 9, &content), "cross-device");
	assert_int_equal(untrusted_read_link(top, "link", &content), 0);
	assert_string_equal(content.data, "dir");
}

static int look_without_descriptors(void *context)
{
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0 });
	return look_read(AT_FDCWD, context, 9, &(struct bytes){ 0 });
}

TEST(a_look_tells_absence_from_failure)
{
	struct strings names;
	struct bytes content;
	const char *real;

	create("there", "text", 0600);
	assert_int_equal(look_read(AT_FDCWD, "there", 9, &content), 1);
	assert_int_equal(look_read(AT_FDCWD, "there/below", 9, &content), 0);
	assert_int_equal(look_status(AT_FDCWD, "missing", NULL, 0), 0);
	assert_int_equal(look_list(AT_FDCWD, "missing", &names), 0);
	assert_int_equal(look_real("missing", &real), 0);
	assert_fails(child_call("the child", look_without_descriptors, "there"), "look at there: too many open files");
}

TEST(a_copied_tree_keeps_links_modes_and_holes)
{
	struct bytes content;
	struct stat status;

	create("from/dir/script", "text", 0700);
	create("from/sparse", "start", 0600);
	assert_int_equal(truncate("from/sparse", 1 << 30) | symlink("/etc", "from/link") | mkdir("to", 0700), 0);
	cleanup_fd int from = open_directory("from");
	cleanup_fd int to = open_directory("to");

	assert_int_equal(copy_tree(from, to), 0);
	assert_int_equal(untrusted_read(to, "dir/script", 9, &content), 1);
	assert_string_equal(content.data, "text");
	assert_int_equal(access("to/dir/script", X_OK), 0);
	assert_int_equal(untrusted_read_link(to, "link", &content), 0);
	assert_int_equal(stat("to/sparse", &status), 0);
	assert_true(status.st_size == 1 << 30 && status.st_blocks < 1024);
	assert_true(copy_is_equal(untrusted_open_file(from, "sparse"), untrusted_open_file(to, "sparse")));
}

struct note {
	uint32_t format;
	const char *text;
};
static const struct json_field note_fields[] = { JSON_FIELD(note, format, "format"), JSON_FIELD(note, text, "text") };
static const struct json_type note_type = JSON_OBJECT(note, note_fields);
static const struct record_type note_record = { &note_type, .format = 2, .remedy = "delete it" };

TEST(a_record_is_loaded_absent_damaged_or_of_another_format)
{
	struct note note = { 0 };

	assert_int_equal(record_load(&note_record, AT_FDCWD, "note", &note), RECORD_ABSENT);
	assert_int_equal(record_save(&note_record, AT_FDCWD, "note", &(struct note){ .text = "hello" }), 0);
	assert_int_equal(record_load(&note_record, AT_FDCWD, "note", &note), RECORD_LOADED);
	assert_string_equal(note.text, "hello");

	create("note", "{\"format\": 3}", 0600);
	assert_int_equal(record_load(&note_record, AT_FDCWD, "note", &(struct note){ 0 }), RECORD_OTHER_FORMAT);
	create("note", "{", 0600);
	assert_int_equal(record_load(&note_record, AT_FDCWD, "note", &(struct note){ 0 }), RECORD_DAMAGED);
	assert_int_equal(record_load(&note_record, AT_FDCWD, ".", &(struct note){ 0 }), RECORD_UNREADABLE);
}

TEST(a_lock_tells_whether_its_directory_is_still_there)
{
	assert_int_equal(mkdir("locked", 0700), 0);
	cleanup_fd int holder = lock_directory("locked");
	cleanup_fd int waiter = open_directory("locked");

	assert_true(lock_is_held(waiter));
	lock_release(holder);
	assert_false(lock_is_held(waiter));
	assert_int_equal(lock_take(waiter, "locked"), 1);
	assert_int_equal(rmdir("locked") | mkdir("locked", 0700), 0);
	assert_int_equal(lock_take(waiter, "locked"), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_program_on_path_is_neither_run_nor_offered_to_a_child),
		cmocka_unit_test(package_managers_count_but_no_path_that_only_starts_like_theirs),
		cmocka_unit_test(a_child_returns_its_result_or_its_failure),
		cmocka_unit_test(an_untrusted_path_leads_through_no_link_and_to_no_fifo),
		cmocka_unit_test(a_look_tells_absence_from_failure),
		cmocka_unit_test(a_copied_tree_keeps_links_modes_and_holes),
		cmocka_unit_test(a_record_is_loaded_absent_damaged_or_of_another_format),
		cmocka_unit_test(a_lock_tells_whether_its_directory_is_still_there),
	};

	return cmocka_run_group_tests(tests, enter_directory, remove_directory);
}
