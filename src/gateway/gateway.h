/*
 * The gateway is a sandbox's only way out. It is one thread around one event loop:
 *
 *	query ──> dns_server ──> names ──> resolver      an allowed name gets a stand-in address
 *	                           ^
 *	connect ──> listeners ──> egress ──> dial ──> relay
 *	                └──────────────────┘             `publish` and `host-port`
 *
 * Where HTTP requests must be rewritten, for a secret's server or for a proxy, exchange takes the relay's place.
 *
 * Every byte from the sandbox is hostile. The sandbox may try to reach a host that is not allowed, to read a secret,
 * or to use up our memory and descriptors. So it never chooses the address behind a name, every table has a limit,
 * and the gateway reads its settings (control) and gives up its privileges (confine) before it reads anything else.
 * If the gateway dies, the firewall stays shut.
 *
 * Data that lasts for the gateway's life is in the arena, and the rest is in malloc's heap.
 */
#pragma once

#include <event2/event.h>

#include "net/proxy.h"
#include "net/rules.h"
#include "util/fail.h"

/* The state that all of the gateway's modules share. */
struct gateway {
	const char *id; /* the id of the container that the gateway was started for */
	struct event_base *events;
	struct rules rules;
	struct proxy *proxy; /* NULL if no upstream proxy is used */
	bool dials_from_host;
	int network; /* the sandbox's namespace, until it has been entered */
};

extern struct gateway gateway;

/* Returns the struct of which `pointer` is the given member. */
#define container_of(pointer, type, member) ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

/* Returns zeroed memory. If there is none, the gateway ends, which leaves the network shut. */
void *allocate(size_t size) __attribute__((malloc, returns_nonnull));

/* Calls back whenever `fd` is ready, until the returned event is freed. */
struct event *watch(int fd, short what, event_callback_fn callback, void *argument);

/* Returns a timer, which evtimer_add starts. */
struct event *timer_new(event_callback_fn callback, void *argument);

/* Calls back once: when `fd`, which may be -1, is ready, or with EV_TIMEOUT. */
void wait_once(int fd, short what, int milliseconds, event_callback_fn callback, void *argument);

/* Reads a clock that is never set back. */
int64_t milliseconds_now(void);
