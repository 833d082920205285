#include "util/fail.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
	/* Room kept for the cause, which an overlong path before it must not push out. */
	CAUSE_ROOM = 128
};

static char recorded[FAIL_MESSAGE_MAX];

/* The message is built in a copy, since the arguments may include the recorded message. */
__attribute__((format(printf, 2, 0))) static void record(const char *cause, const char *format, va_list args)
{
	int saved = errno;
	char line[FAIL_MESSAGE_MAX];

	vsnprintf(line, cause ? sizeof(line) - CAUSE_ROOM : sizeof(line), format, args);
	if (cause) {
		size_t used = strlen(line);

		snprintf(line + used, sizeof(line) - used, ": %.*s", (int)(sizeof(line) - used - 3), cause);
	}
	memcpy(recorded, line, sizeof(recorded));
	errno = saved;
}

void fail_record(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	record(NULL, format, args);
	va_end(args);
}

void fail_record_errno(const char *format, ...)
{
	char cause[CAUSE_ROOM];
	va_list args;

	/* Engines match error texts as Go spells them, without the capital letter. */
	snprintf(cause, sizeof(cause), "%s", strerror(errno));
	cause[0] = (char)tolower((unsigned char)cause[0]);

	va_start(args, format);
	record(cause, format, args);
	va_end(args);
}

void fail_record_context(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	record(recorded, format, args);
	va_end(args);
}

const char *fail_message(void)
{
	return recorded;
}
