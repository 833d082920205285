/*
 * One direction of a relay. Bulk is spliced through one of a few shared pipes. Small messages are copied in
 * place, as is everything while stalled peers hold all the pipes, and only the bytes that the receiver took
 * leave the sender's queue. So a connection costs no buffer of its own, however many there are.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct flow {
	int from, to;
	struct pipe *pipe; /* held only while bytes wait in it */
	size_t waiting;
	bool bulk; /* going by the last bytes that were copied */
};

enum flow_step {
	FLOW_MOVED,
	FLOW_DRY,  /* the sender has nothing more for now */
	FLOW_FULL, /* the receiver takes nothing more for now */
	FLOW_END,
	FLOW_SENDER_FAILED, /* errno tells how, for both */
	FLOW_RECEIVER_FAILED,
};

enum flow_step flow_step(struct flow *flow);

/* Drops whatever still waits. */
void flow_abandon(struct flow *flow);
