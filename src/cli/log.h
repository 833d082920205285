/*
 * Where errors, warnings and debug lines go. Engines parse them, so a log has runc's form: one entry a
 * line, with "level", "msg" and "time". Until log_open, and without a file, they go to standard error.
 */
#pragma once

#include "cli/output.h"

struct log_options {
	const char *path;
	enum output_format format;
	bool debug;
};

/* Opens the log, and sends all later warnings there too. */
int log_open(const struct log_options *options);

void log_debug(const char *format, ...) PRINTF_LIKE(1);

/* Reports the recorded failure. If there is a log file, the message also goes to standard error. */
void log_failure(void);

/* Collects warnings as whole lines, in place of logging them, until it is called with NULL. */
void log_hold_warnings(struct strings *lines);
