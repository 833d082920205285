/*
 * Relays between the caller's standard streams and a container's terminal, so that the container never holds the
 * caller's terminal.
 *
 * Usually the caller's terminal is put in raw mode, and the container's does the line editing. In a pipeline the
 * caller's terminal is shared with other programs, such as a pager. Then it is in raw mode only while the container's
 * terminal is out of line mode. A job in the background leaves it alone.
 *
 * Input cannot be put back once it has been read. So a jail leaves the caller's terminal as it is until a program
 * inside wants input, and lines that were typed ahead stay there for the caller's shell.
 */
#pragma once

#include <poll.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <termios.h>

#include "container/terminal/escapes.h"

struct console {
	int master; /* or -1 if the process has no terminal */
	int input;  /* or -1 if there is none, or no more */
	int output; /* or -1 once it is gone */

	int terminal;        /* the stream whose mode we set, if it is a terminal */
	bool shared;         /* standard input or output goes straight to the process, as in a pipeline */
	bool relays_stdin;   /* standard input goes through the container's terminal */
	bool wants_raw;      /* the caller's terminal should be in raw mode */
	bool ignoring_input; /* what has been typed is meant for another program */
	int input_epoll;     /* becomes readable when more is typed, or -1 */

	bool raw;          /* the caller's terminal is in raw mode, whether we or another program set that */
	bool must_restore; /* we set it, and `cooked` is the mode from before */
	struct termios cooked;
	int typed_signal; /* SIGINT or SIGQUIT if the last input in raw mode had the key for it, else 0 */

	bool holding_input;        /* no program in the container has wanted input yet */
	struct termios first_mode; /* of the container's terminal */
	int held_size;             /* how many bytes of whole lines were waiting at the last look */
	int64_t next_look;         /* in nanoseconds */

	bool filters; /* output goes through `filter` */
	struct escape_filter filter;

	/* Input that the container has not yet taken. */
	char typed[4096];
	size_t typed_from, typed_to;
};

enum {
	CONSOLE_POLL_COUNT = 2
};

/* `kept_streams` has a bit for each standard stream that goes straight to the process. */
int console_open(struct console *console, int master, unsigned kept_streams);

/* Leaves the caller's terminal and its input alone until a program in the container wants input. */
void console_hold_input(struct console *console);

/* Drops dangerous escape sequences from now on, if the output is a terminal. */
void console_filter_output(struct console *console);

/* Puts the caller's terminal in raw mode if that is wanted, and copies its size to the container's terminal. */
void console_take(struct console *console);

/* Restores the caller's terminal. */
void console_give_back(struct console *console);

void console_resize(const struct console *console);

/* Call the first before each poll, for which it returns the timeout, and the second after it. */
int console_watch(const struct console *console, struct pollfd events[CONSOLE_POLL_COUNT]);
void console_relay(struct console *console, const struct pollfd events[CONSOLE_POLL_COUNT]);

/* Passes on what the container has written so far. */
void console_drain(struct console *console);

/* For any relay that shares a terminal. From now on, reads from the master are packets that report mode changes. */
int console_start_sharing(int master);

/* After a mode change: returns whether the program wants single keys, and if so calls console_stop_editing. */
bool console_follow_mode(int master);

/* Hands editing and echo back to the master's own terminal, whose mode is `mode`. */
void console_stop_editing(int master, struct termios *mode);
