#include "audit/audit.h"

#include <fcntl.h>
#include <unistd.h>

#include "audit/files.h"
#include "audit/redact.h"
#include "unit.h"
#include "util/cleanup.h"
#include "util/path.h"

static char directory[] = "/tmp/audit.XXXXXX";

static const char *redacted(const char *argument)
{
	return redact_command(strings_of("sh", argument), strings_of("KEY=sesame", "LONGER=sesame-street", "ON=1"))
		.items[1];
}

TEST(a_command_shows_no_value_of_a_variable)
{
	assert_string_equal(redacted("open sesame-street, sesame 1"), "open $LONGER, $KEY 1");
	assert_string_equal(redacted("cd x; PIN='1 2' run"), "cd x; PIN=...");
	assert_string_equal(redacted("--env=PIN=12"), "--env=PIN=...");
	assert_string_equal(redacted("-DPIN=12"), "-DPIN=...");
	assert_string_equal(redacted("--format=json"), "--format=json");
	assert_null(strstr(redacted(arena_printf("%*ssesame", REDACT_WORD_MAX - 3, "")), "ses"));
}

static int write_event(int log, enum audit_room room, const char *event, const char *reason)
{
	return audit_write(log, room, (struct audit_event){ .id = "box", .event = event, .reason = reason });
}

TEST(a_flood_leaves_the_start_and_room_for_the_exit)
{
	const char *filler = arena_printf("%1000s", "");
	struct bytes text;

	cleanup_fd int log = audit_files_open(directory, "flood", "box");
	assert_int_equal(write_event(log, AUDIT_ROOM_ALL, "start", NULL), 0);
	for (int i = 0; i < 2 * AUDIT_LOG_MAX / 1000; i++)
		assert_int_equal(write_event(log, AUDIT_ROOM_TRAFFIC, "refused", filler), 0);
	assert_int_equal(write_event(log, AUDIT_ROOM_ALL, "exit", NULL), 0);

	assert_int_equal(file_read(AT_FDCWD, path_join(directory, "flood_box.jsonl"), AUDIT_LOG_MAX, &text), 0);
	const struct strings lines = strings_split(text.data, "\n");
	assert_non_null(strstr(lines.items[0], "\"start\""));
	assert_non_null(strstr(lines.items[lines.count - 3], "\"event\":\"refused\""));
	assert_non_null(strstr(lines.items[lines.count - 2], "\"full\""));
	assert_non_null(strstr(lines.items[lines.count - 1], "\"exit\""));
}

TEST(the_log_says_so_when_refusals_have_taken_the_room_of_allowed_connections)
{
	const char *filler = arena_printf("%1000s", "");
	struct bytes text;

	cleanup_fd int log = audit_files_open(directory, "crowded", "box");
	for (int i = 0; i < AUDIT_ROOM_ALLOWED / 1000; i++)
		assert_int_equal(write_event(log, AUDIT_ROOM_TRAFFIC, "refused", filler), 0);
	assert_int_equal(write_event(log, AUDIT_ROOM_ALLOWED, "allowed", NULL), 0);

	assert_int_equal(file_read(AT_FDCWD, path_join(directory, "crowded_box.jsonl"), AUDIT_LOG_MAX, &text), 0);
	assert_null(strstr(text.data, "\"allowed\""));
	assert_non_null(strstr(text.data, "allowed connections and names are no longer recorded"));
}

static void make_log(const char *logs, int number, const char *id, off_t size, const char *last_event)
{
	cleanup_fd int log = audit_files_open(logs, arena_printf("%05d", number), id);

	assert_int_equal(ftruncate(log, size), 0);
	assert_int_equal(write_event(log, AUDIT_ROOM_ALL, last_event, "\"event\":\"exit\""), 0);
}

static size_t count_after_pruning(const char *logs, const char *id)
{
	struct strings names;

	cleanup_fd int fd = dir_open_private(logs);
	assert_int_equal(audit_files_prune(logs), 0);
	assert_int_equal(audit_files_list(fd, id, &names), 0);
	return names.count;
}

TEST(large_logs_push_out_no_small_one_and_none_that_still_runs_is_removed)
{
	const char *logs = path_join(directory, "many");
	const off_t large = AUDIT_LOG_MAX / 2;
	int number = 0;

	make_log(logs, number++, "running", 0, "start");
	make_log(logs, number++, "small", 0, "exit");
	while (number < 100)
		make_log(logs, number++, "large", large, "exit");
	assert_int_equal(count_after_pruning(logs, "small"), 1);
	assert_int_equal(count_after_pruning(logs, "large"), AUDIT_LARGE_LOGS_BYTES / large - 1);

	while (number < 100 + AUDIT_LOGS_KEPT)
		make_log(logs, number++, "new", 0, "exit");
	assert_int_equal(count_after_pruning(logs, ""), AUDIT_LOGS_KEPT + 1);
	assert_int_equal(count_after_pruning(logs, "running"), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_command_shows_no_value_of_a_variable),
		cmocka_unit_test(a_flood_leaves_the_start_and_room_for_the_exit),
		cmocka_unit_test(the_log_says_so_when_refusals_have_taken_the_room_of_allowed_connections),
		cmocka_unit_test(large_logs_push_out_no_small_one_and_none_that_still_runs_is_removed),
	};

	if (!mkdtemp(directory))
		return 1;

	int failed = cmocka_run_group_tests(tests, NULL, NULL);
	return tree_remove(AT_FDCWD, directory) < 0 || failed;
}
