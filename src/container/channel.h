/*
 * The handshake between the runtime and a process on its way into a container. Messages have one size
 * (CVE-2021-43784), and each is valid in one phase only.
 *
 *	runtime                                    child
 *	PROCEED(pid) ->                            its ids are mapped, and it is in its cgroup
 *	DONE ->           <- requests              while it builds the container
 *	                  <- READY
 *	WAIT(socket) ->                            create: START will come through that socket
 *	START ->
 *	DONE ->           <- LISTENER(fd)
 *	                  <- end of file           it has executed the workload
 */
#pragma once

#include "util/common.h"

enum channel_word {
	CHANNEL_CLOSED,

	/* From the runtime. */
	CHANNEL_PROCEED,
	CHANNEL_DONE,
	CHANNEL_WAIT,
	CHANNEL_START,

	/* From the child. */
	CHANNEL_OPEN_SOURCE,
	CHANNEL_OPEN_LAYER,
	CHANNEL_MAP_IDS,
	CHANNEL_WATCH,
	CHANNEL_RUN_HOOKS,
	CHANNEL_CONSOLE,
	CHANNEL_LISTENER,
	CHANNEL_READY,
	CHANNEL_WARNING,
	CHANNEL_FAILED,

	/* From our own init, which keeps the channel open. */
	CHANNEL_STARTED,
	CHANNEL_SUSPENDED,

	/* New words go last: a container that one version created may be started by the next. */
};

struct channel_message {
	enum channel_word word;
	uint32_t value;
	int fd; /* or -1; the receiver closes it */
};

int channel_send(int channel, enum channel_word word, uint32_t value, int fd);

/* Makes channel_receive fail once the peer has been silent for that long. 0 removes the limit. */
int channel_limit_silence(int channel, int seconds);

/* Returns the next message, and prints any warnings before it. If the peer has failed, this fails with its message. */
int channel_receive(int channel, struct channel_message *message);

/* Fails unless the next message is `word`. channel_unexpected records that failure. */
int channel_expect(int channel, enum channel_word word, struct channel_message *message);
int channel_unexpected(const struct channel_message *message);

/* Sends a request and waits for DONE. `reply_fd` may be NULL. */
int channel_request(int channel, enum channel_word word, uint32_t value, int fd, int *reply_fd);

/* In a child, which has no log of its own: sends all later warnings to the runtime. */
void channel_take_warnings(int channel);

/* In a child: sends the recorded failure to the runtime, and exits. */
_Noreturn void channel_fail(int channel);
