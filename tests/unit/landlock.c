/* A child restricts itself to parts of a temporary directory, and tries the rest. */
#include "unit.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/landlock.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "linux/landlock.h" /* NOLINT(readability-duplicate-include): one is ours, one the kernel's */

enum outcome {
	READ_CLOSED = 1 << 0,
	READ_SHOWN = 1 << 1,
	WROTE_SHOWN = 1 << 2,
	MOVED_OWN = 1 << 3,
	REOPENED_OUTPUT = 1 << 4,
	BROKEN = 1 << 5,
};

static int attempt(const char *top, const struct oci_landlock *paths)
{
	if (chdir(top) < 0 || !freopen("closed/output", "w", stdout) || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
	    landlock_restrict(paths) < 0)
		return BROKEN;

	return (open("closed/file", O_RDONLY) < 0 ? 0 : READ_CLOSED) |
	       (open("shown/file", O_RDONLY) < 0 ? 0 : READ_SHOWN) |
	       (open("shown/file", O_WRONLY) < 0 ? 0 : WROTE_SHOWN) |
	       (rename("own/file", "own/below/file") < 0 ? 0 : MOVED_OWN) |
	       (open("/proc/self/fd/1", O_WRONLY | O_TRUNC) < 0 ? 0 : REOPENED_OUTPUT);
}

static int outcome_under(const struct oci_landlock *paths)
{
	static const char *const parts[] = { "closed", "shown", "own" };
	const char *top = mkdtemp(arena_strdup("/tmp/landlock.XXXXXX"));
	int status;

	assert_non_null(top);
	array_each (part, parts) {
		assert_int_equal(dir_create(arena_printf("%s/%s/below", top, *part), 0700), 0);
		assert_int_equal(file_replace(AT_FDCWD, arena_printf("%s/%s/file", top, *part), "", 0, 0600), 0);
	}

	pid_t child = fork();
	if (child == 0)
		_exit(attempt(top, paths));
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(tree_remove(AT_FDCWD, top), 0);
	return WEXITSTATUS(status);
}

TEST(only_the_listed_paths_and_the_standard_streams_stay_open)
{
	const struct oci_landlock paths = { .read_only = strings_of("shown", "missing"),
					    .writable = strings_of("own") };
	const int permitted = READ_SHOWN | MOVED_OWN | REOPENED_OUTPUT;

	if (syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION) < 2) {
		print_message("this kernel lacks Landlock ABI 2\n");
		skip();
	}
	assert_int_equal(outcome_under(NULL), permitted | READ_CLOSED | WROTE_SHOWN);
	assert_int_equal(outcome_under(&paths), permitted);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_the_listed_paths_and_the_standard_streams_stay_open),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
