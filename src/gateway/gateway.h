/*
 * The gateway is a sandbox's only way out. It is one thread around one event loop:
 *
 *	query ──> dns_server ──> names ──> resolver      an allowed name gets a stand-in address
 *	                           ^
 *	connect ──> listeners ──> egress ──> dial ──> relay
 *	                └──────────────────┘             `publish` and `host-port`
 *
 * It takes its orders from the runtime (control) and gives up its privileges (confine) before it reads
 * anything that the sandbox wrote. What lasts is in the arena; what comes and goes is in malloc's heap.
 */
#pragma once

#include <event2/event.h>

#include "net/proxy.h"
#include "net/rules.h"
#include "util/fail.h"

/* What its modules share. A process has one. */
struct gateway {
	const char *id; /* of the container that it was started for */
	struct event_base *events;
	struct rules rules;
	struct proxy *proxy; /* or NULL */
	bool dials_from_host;
	int network; /* the sandbox's namespace, until it has been entered */
};

extern struct gateway gateway;

/* The struct of which `pointer` is that member. */
#define container_of(pointer, type, member) ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

/* Zeroed. Without memory the gateway ends, which leaves the network shut. */
void *allocate(size_t size) __attribute__((malloc, returns_nonnull));

/* An event that is already waiting, without a time limit. */
struct event *watch(int fd, short what, event_callback_fn callback, void *argument);

/* It waits for evtimer_add. */
struct event *timer_new(event_callback_fn callback, void *argument);

/* Calls back once: when `fd`, which may be -1, is ready, or with EV_TIMEOUT. */
void wait_once(int fd, short what, int seconds, event_callback_fn callback, void *argument);

/* By a clock that never steps. */
int64_t milliseconds_now(void);
