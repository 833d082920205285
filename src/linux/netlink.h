/* Requests to the kernel over netlink, built with libnl's messages. A failure sets errno and records no message. */
#pragma once

#include <netlink/attr.h>
#include <netlink/msg.h>

#include "util/common.h"

/* Messages that go out in one datagram. */
struct netlink_batch LIST(struct nl_msg *);

/* The kernel's answers, which are copied into the arena. */
struct netlink_replies LIST(struct nlmsghdr *);

/* The socket stays bound to the network namespace in which it was opened. */
int netlink_open(int protocol);

/* Appends a request that starts with the family's `header`. Aborts if memory runs out. */
struct nl_msg *netlink_request(struct netlink_batch *batch, int type, int flags, const void *header, size_t size);

/* These add attributes, and abort if the request outgrows one page. Close a nest with nla_nest_end. */
void netlink_put(struct nl_msg *request, int type, const void *data, size_t size);
void netlink_put_string(struct nl_msg *request, int type, const char *text);
struct nlattr *netlink_nest(struct nl_msg *request, int type);

/* Sends and empties the batch. Fails with errno set to the kernel's first error. `replies` may be NULL. */
int netlink_exchange(int socket, struct netlink_batch *batch, struct netlink_replies *replies);
