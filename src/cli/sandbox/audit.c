#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/inotify.h>

#include "audit/audit.h"
#include "audit/files.h"
#include "cli/command.h"
#include "policy/host/kept.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/path.h"
#include "util/text.h"

enum {
	SHORT_ID = 12, /* engines show this many digits of a container's id */
	ENGINE_ID = 64,
	LOG_READ_MAX = 4 * AUDIT_LOG_MAX,
};

struct options {
	enum output_format format;
	bool follow;
};

static const struct flag flags[] = {
	FLAG(options, follow, "follow", 0, NULL, "go on printing events as they happen"),
	FLAG_AS(flag_format, options, format, "format", 'f', "text|json", "json is one object a line"),
};

struct log {
	const char *path;
	off_t printed;
};

struct reading {
	const struct options *options;
	const char *id;
	struct strings directories;
	struct LIST(struct log) logs;
};

static const char *shell_word(const char *word)
{
	bool plain = *word && !strpbrk(word, " \t\"'");

	return plain ? word : arena_printf("'%s'", word);
}

static void add_detail(struct strings *details, const char *before, const char *text, const char *after)
{
	if (text)
		list_push(details, arena_printf("%s%s%s", before, text, after));
}

static const char *details_of(const struct audit_event *event)
{
	const char *peer = event->host ? event->host : event->address;
	struct strings details = { 0 };

	add_detail(&details, "", event->action, "");
	add_detail(&details, "", peer, event->port ? arena_printf(":%u", event->port) : "");
	add_detail(&details, "at ", event->host ? event->address : NULL, "");
	add_detail(&details, "", event->path, "");
	add_detail(&details, "from ", event->old, "");
	add_detail(&details, "to ", event->new, "");
	list_each (word, event->command)
		list_push(&details, shell_word(*word));
	add_detail(&details, "(profile ", event->profile, ")");
	if (event->status.set)
		list_push(&details, arena_printf("status %d", event->status.value));
	if (event->count)
		list_push(&details, arena_printf("%" PRIu64 " times", event->count));
	add_detail(&details, "(", event->reason, ")");
	add_detail(&details, "kept as ", event->kept, "");
	return strings_join(details, " ");
}

static void print_for_people(const struct reading *reading, const struct audit_event *event)
{
	const int id_length = strlen(event->id) == ENGINE_ID ? SHORT_ID : INT_MAX;

	puts(text_printable(arena_printf("%.19sZ  %.*s  %-7s  %s", event->time, id_length, event->id, event->event,
					 details_of(event))));
	if (*reading->id)
		list_each (change, event->changes)
			puts(text_printable(arena_printf("    %s (%s): %s", change->key, change->layer, change->what)));
}

/* A damaged line, such as one that a full disk cut short, gets only a warning, so that the others still show. */
static void print_line(const struct reading *reading, const char *path, struct bytes line)
{
	struct audit_event event = { 0 };
	void *mark = arena_mark();

	if (json_decode(&audit_event_type, line, &event) < 0 || event.format != AUDIT_FORMAT)
		warning("%s has a line that is damaged, or from a newer agent-runc", path);
	else if (reading->options->format == OUTPUT_JSON)
		output_json(&audit_event_type, &event, JSON_COMPACT);
	else
		print_for_people(reading, &event);
	arena_release(mark);
}

/* Prints the lines that are new since the last call. A partial last line is still being written, and waits. */
static int print_new_lines(const struct reading *reading, struct log *log)
{
	struct bytes text = { 0 };

	cleanup_fd int fd = open(log->path, O_RDONLY | O_CLOEXEC);
	if (fd < 0 || lseek(fd, log->printed, SEEK_SET) < 0)
		return errno == ENOENT ? 0 : fail_errno("open %s", log->path);

	void *mark = arena_mark();
	int result = fd_read_all(fd, log->path, LOG_READ_MAX, &text);
	for (char *line = text.data, *end; line; line = end + 1) {
		end = memchr(line, '\n', text.size - (size_t)(line - text.data));
		if (!end)
			break;
		*end = '\0';
		print_line(reading, log->path, (struct bytes){ line, (size_t)(end - line) });
		log->printed += end + 1 - line;
	}
	arena_release(mark);
	return result;
}

static struct log *log_called(struct reading *reading, const char *directory, const char *name)
{
	list_each (log, reading->logs)
		if (streq(path_below(log->path, directory), name))
			return log;
	list_push(&reading->logs, (struct log){ path_join(directory, name), 0 });
	return &reading->logs.items[reading->logs.count - 1];
}

static int print_directory(struct reading *reading, const char *directory)
{
	struct strings names;

	cleanup_fd int fd = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0)
		return errno == ENOENT ? 0 : fail_errno("open %s", directory);
	if (audit_files_list(fd, reading->id, &names) < 0)
		return -1;
	list_each (name, names)
		if (print_new_lines(reading, log_called(reading, directory, *name)) < 0)
			return -1;
	return 0;
}

static int print_all(struct reading *reading)
{
	list_each (directory, reading->directories)
		if (print_directory(reading, *directory) < 0)
			return -1;
	return 0;
}

/* inotify numbers its watches from 1, in the order of reading->directories. */
static int print_changed(struct reading *reading, int watcher)
{
	char events[4096] __attribute__((aligned(__alignof__(struct inotify_event))));

	ssize_t size = TEMP_FAILURE_RETRY(read(watcher, events, sizeof(events)));
	if (size < 0)
		return fail_errno("watch the audit logs");

	for (const char *at = events; at < events + size;) {
		const struct inotify_event *event = (const void *)at;

		at += sizeof(*event) + event->len;
		if (event->mask & IN_Q_OVERFLOW)
			return print_all(reading);
		if (!event->len || !audit_files_match(event->name, reading->id))
			continue;

		const char *directory = reading->directories.items[event->wd - 1];
		if (print_new_lines(reading, log_called(reading, directory, event->name)) < 0)
			return -1;
	}
	return 0;
}

static int follow(struct reading *reading)
{
	cleanup_fd int watcher = inotify_init1(IN_CLOEXEC);

	list_each (directory, reading->directories)
		if (watcher < 0 || dir_create(*directory, 0700) < 0 ||
		    inotify_add_watch(watcher, *directory, IN_MODIFY) < 0)
			return fail_errno("watch %s", *directory);

	if (print_all(reading) < 0)
		return -1;
	while (true)
		if (output_flush() < 0 || print_changed(reading, watcher) < 0)
			return -1;
}

static int audit(struct call *call)
{
	struct reading reading = { call->options, .id = call->args.count ? call->args.items[0] : "",
				   .directories = kept_paths_everywhere("audit") };

	if (reading.options->follow)
		return follow(&reading);
	if (print_all(&reading) < 0)
		return -1;
	if (*reading.id && !reading.logs.count)
		return fail("there is no audit log of a sandbox \"%s\"; \"agent-runc audit\" shows them all%s",
			    reading.id, kept_hint_of_root());
	return 0;
}

const struct subcommand audit_command = {
	.name = "audit",
	.usage = "[ID]",
	.summary = "show what sandboxes did, and what they were refused",
	.details = "Prints the audit log, run by run: each start, exec and exit, each name and connection that was "
		   "allowed or refused, and each file that was set aside. With ID, or the start of one, it prints "
		   "that sandbox's alone, with all that the policy changed. Run it as the user who ran the jail or "
		   "the engine.",
	COMMAND_FLAGS(options, flags),
	.max_args = 1,
	.run = audit,
};
