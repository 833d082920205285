/* The supervisor's end of the command's streams. Its terminal, if it has one, is the jail's own. */
#pragma once

#include "vm/link.h"

struct supervisor_streams {
	int terminal; /* or -1 */
	bool raw;
	struct link_start start;
};

/* Finds what the standard streams are. Until they are attached, Ctrl-C still reaches the supervisor. */
int supervisor_streams_open(struct supervisor_streams *streams);

/* Attaches the streams to the link, and tells the guest to start the command. */
void supervisor_streams_start(struct supervisor_streams *streams, struct link *link);

/*
 * In raw mode the jail's terminal passes every key to the guest's. Otherwise it edits lines and sends signals itself.
 */
void supervisor_streams_set_raw(struct supervisor_streams *streams, bool raw);

void supervisor_streams_resize(const struct supervisor_streams *streams, const struct link *link);

/* Fails if data was lost, as on a full disk. The command saw only a pipe, and may not have noticed. */
int supervisor_streams_check(const struct link *link);
