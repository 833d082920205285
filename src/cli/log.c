#include "cli/log.h"

#include "libocispec/table.h"
#include "util/clock.h"

struct entry {
	const char *level, *message, *time;
};

static const struct json_field entry_fields[] = {
	JSON_FIELD(entry, level, "level"),
	JSON_FIELD(entry, message, "msg"),
	JSON_FIELD(entry, time, "time"),
};
static const struct json_type entry_type = JSON_OBJECT(entry, entry_fields);

static struct {
	int fd;
	enum output_format format;
	bool debug;
	struct strings *notices;
} sink = { .fd = STDERR_FILENO };

/* A single write keeps the lines of two commands from mixing. If it fails, there is nowhere to report that. */
static void write_line(int fd, const char *line)
{
	fd_write_all(fd, line, strlen(line));
}

static const char *for_people(const char *level, const char *message)
{
	if (streq(level, "error"))
		return arena_printf("agent-runc: %s\n", message);
	return arena_printf("agent-runc: %s: %s\n", level, message);
}

static const char *for_log(const char *level, const char *message)
{
	struct entry entry = { level, message, clock_timestamp() };

	if (sink.format == OUTPUT_JSON)
		return arena_printf("%s\n", json_encode(&entry_type, &entry, JSON_COMPACT).data);
	return arena_printf("time=\"%s\" level=%s msg=%s\n", entry.time, level,
			    json_encode(&json_string, &message, JSON_COMPACT).data);
}

/* The caller has already made `message` printable. */
static void log_entry(const char *level, const char *message)
{
	bool plain = sink.fd == STDERR_FILENO && sink.format == OUTPUT_TEXT;

	write_line(sink.fd, plain ? for_people(level, message) : for_log(level, message));
}

static void log_warning(const char *message)
{
	if (sink.notices)
		list_push(sink.notices, for_people("warning", message));
	else
		log_entry("warning", message);
}

void log_hold_warnings(struct strings *lines)
{
	sink.notices = lines;
}

int log_open(const struct log_options *options)
{
	sink.format = options->format;
	sink.debug = options->debug;
	warnings_go_to(log_warning);

	if (!options->path || streq(options->path, "/dev/stderr"))
		return 0;

	int fd = open(options->path, O_WRONLY | O_CREAT | O_APPEND | O_NOCTTY | O_CLOEXEC, 0644);
	if (fd < 0)
		return fail_errno("open the log %s", options->path);
	sink.fd = fd;
	return 0;
}

void log_debug(const char *format, ...)
{
	va_list args;

	if (!sink.debug)
		return;
	va_start(args, format);
	log_entry("debug", text_printable(arena_vprintf(format, args)));
	va_end(args);
}

void log_failure(void)
{
	const char *message = text_printable(fail_message());

	log_entry("error", message);
	if (sink.fd != STDERR_FILENO)
		write_line(STDERR_FILENO, for_people("error", message));
}
