/*
 * Relays between the caller's standard streams and a container's terminal, which is all that it can touch.
 *
 * Usually the caller's terminal is made raw, and the container's does all the work. In a pipeline it is
 * shared with other programs, such as a pager. Then it is left as it is, and made raw only while the
 * container's is out of line mode. In the background it is not touched at all.
 */
#pragma once

#include <poll.h>
#include <stdbool.h>
#include <stddef.h>
#include <termios.h>

struct console {
	int master; /* or -1 if the process has no terminal */
	int input;  /* or -1 if there is none, or no more */
	int output; /* or -1 once it is gone */

	int terminal;     /* the stream whose mode we set, if it is a terminal */
	bool shared;      /* standard input or output bypasses us */
	bool takes_lines; /* standard input does not */
	bool wants_keys;  /* the terminal should be raw */
	bool deaf;        /* what has been typed is for another program */
	int knocks;       /* tells when more is typed, or -1 */

	bool raw;
	struct termios cooked;

	/* Input that the container has not yet taken. */
	char typed[4096];
	size_t typed_from, typed_to;
};

enum {
	CONSOLE_POLL_COUNT = 2
};

/* `kept_streams` are those that go straight to the process, one bit each. */
int console_open(struct console *console, int master, unsigned kept_streams);

/* Puts the caller's terminal in raw mode if that is due, and gives the container's its size. */
void console_take(struct console *console);

/* Restores the caller's terminal. */
void console_give_back(struct console *console);

void console_resize(const struct console *console);

/* The two halves of one turn of a poll loop. */
void console_watch(const struct console *console, struct pollfd events[CONSOLE_POLL_COUNT]);
void console_relay(struct console *console, const struct pollfd events[CONSOLE_POLL_COUNT]);

/* Passes on what the container has written so far. */
void console_drain(struct console *console);

/* For any relay that shares a terminal. From now on the master's reads are packets, which tell of changes. */
int console_start_sharing(int master);

/* After such a change: whether a program wants single keys. If so, it stops editing as below. */
bool console_follow_mode(int master);

/* Hands editing and echo back to the master's own terminal, whose mode is `mode`. */
void console_stop_editing(int master, struct termios *mode);
