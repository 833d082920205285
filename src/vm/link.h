/*
 * The one connection between the supervisor and the guest. It carries the command's streams and a few messages.
 *
 * A stream has one piece under way at a time, until the far end has written it out. So a stream that nobody
 * reads holds up no other, and no signal. The supervisor trusts nothing that arrives here.
 */
#pragma once

#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <time.h>

#include "util/common.h"

enum link_word {
	LINK_NOTHING, /* no message, or one that needs nothing of the caller */

	/* About the stream `value`. */
	LINK_PIECE,
	LINK_TAKEN,
	LINK_CLOSED, /* by its writer or by its reader */

	/* From the guest. */
	LINK_READY,
	LINK_WANTS_KEYS, /* a shared terminal has left line mode, or if `value` is 0 gone back to it */
	LINK_SUSPENDED,
	LINK_EXITED, /* with the code `value` */

	/* From the supervisor. */
	LINK_START,  /* with a struct link_start */
	LINK_SIGNAL, /* number `value` */
	LINK_RESIZE, /* with a struct winsize */
};

/* The first three have the numbers of the standard streams. */
enum link_stream_id {
	LINK_INPUT,
	LINK_OUTPUT,
	LINK_ERROR,
	LINK_KEYS,
	LINK_SCREEN,
	LINK_STREAMS,
};

enum {
	LINK_PIECE_MAX = 64 << 10,
	LINK_POLL_COUNT = LINK_STREAMS + 1,
};

struct link_start {
	struct timespec now;
	unsigned terminal_streams; /* a bit for each standard stream that is the terminal */
	bool shares_terminal;      /* with others in a pipeline; see container/console.h */
	bool joins_error;          /* to the output, so that they keep their order */
	struct termios mode;
	struct winsize size;
};

struct link_message {
	uint32_t word, value;
	union {
		struct link_start start;
		struct winsize size;
	};
};

struct link_stream {
	int fd; /* or -1 */
	bool sends;

	/* These may stand in for read and write. */
	ssize_t (*read)(int fd, void *data, size_t size);
	ssize_t (*write)(int fd, const void *data, size_t size);

	int error; /* the errno that closed the stream at this end, or 0 */
	bool under_way;
	size_t from, to;
	char piece[LINK_PIECE_MAX];
};

struct link {
	int fd;
	struct link_stream streams[LINK_STREAMS];
};

void link_open(struct link *link, int fd);

/* The link now owns `fd`, and reads it if the stream `sends`, or else writes it. */
struct link_stream *link_attach(struct link *link, enum link_stream_id id, int fd, bool sends);

/* Sends a message. If the far end is gone, the next link_receive reports that. */
void link_send(const struct link *link, enum link_word word, uint32_t value, const void *data, size_t size);

/* Waits for one message, and deals with it if it is about a stream. */
int link_receive(struct link *link, struct link_message *message);

/* The two halves of one turn of a poll loop. The second may receive a message. */
void link_watch(const struct link *link, struct pollfd events[LINK_POLL_COUNT]);
int link_relay(struct link *link, const struct pollfd events[LINK_POLL_COUNT], struct link_message *message);

/* Whether every stream that this end sends has ended, with all its data written out at the far end. */
bool link_is_drained(const struct link *link);
