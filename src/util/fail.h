/*
 * The function that knows the cause records a message and returns -1 (or NULL), its callers pass that up, and main
 * prints the message once. A function for which "not found" is no failure returns 1, 0 or -1. Nothing here changes
 * errno, so the direct caller of a thin wrapper around a system call can still read it.
 */
#pragma once

#include <stddef.h>

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

enum {
	FAIL_MESSAGE_MAX = 1024
};

/* Each records a message, replacing the last one, and evaluates to -1. fail_errno adds the text of errno. */
#define fail(...) (fail_record(__VA_ARGS__), -1)
#define fail_errno(...) (fail_record_errno(__VA_ARGS__), -1)

/* Puts "CONTEXT: " before the recorded message, and evaluates to -1. */
#define fail_within(...) (fail_record_context(__VA_ARGS__), -1)

/* The same, for functions that return a pointer. */
#define fail_null(...) (fail_record(__VA_ARGS__), NULL)
#define fail_errno_null(...) (fail_record_errno(__VA_ARGS__), NULL)

void fail_record(const char *format, ...) PRINTF_LIKE(1);
void fail_record_errno(const char *format, ...) PRINTF_LIKE(1);
void fail_record_context(const char *format, ...) PRINTF_LIKE(1);

/* The last message, as recorded: pass it through text_printable before showing it. */
const char *fail_message(void);

/* Tells the user of something that does not stop the command. */
void warning(const char *format, ...) PRINTF_LIKE(1);

/* Tells the user of something that is no fault. A notice goes to standard error, and never to an engine's log. */
void notice(const char *format, ...) PRINTF_LIKE(1);

/* Sends warnings, already printable, to `sink` in place of standard error. */
void warnings_go_to(void (*sink)(const char *message));
