/* The warnings and notices of fail.h. Unlike a failure, each is made printable and shown at once. */
#include "util/common.h"

static void (*warning_sink)(const char *message);

void warning(const char *format, ...)
{
	int saved = errno;
	char line[FAIL_MESSAGE_MAX];
	va_list args;

	va_start(args, format);
	vsnprintf(line, sizeof(line), format, args);
	va_end(args);

	if (warning_sink)
		warning_sink(text_printable(line));
	else
		fprintf(stderr, "agent-runc: %s\n", text_printable(line));
	errno = saved;
}

void notice(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	fprintf(stderr, "agent-runc: %s\n", text_printable(arena_vprintf(format, args)));
	va_end(args);
}

void warnings_go_to(void (*sink)(const char *message))
{
	warning_sink = sink;
}
