#include "linux/netlink.h"

#include <sys/socket.h>

enum {
	/* The kernel sends no datagram of a dump that is larger than this. */
	DATAGRAM_MAX = 32 * 1024
};

int netlink_open(int protocol)
{
	return socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, protocol);
}

struct nl_msg *netlink_request(struct netlink_batch *batch, int type, int flags, const void *header, size_t size)
{
	struct nl_msg *request = nlmsg_alloc_simple(type, NLM_F_REQUEST | flags);

	if (!request || nlmsg_append(request, (void *)header, size, NLMSG_ALIGNTO) < 0)
		abort();
	list_push(batch, request);
	return request;
}

void netlink_put(struct nl_msg *request, int type, const void *data, size_t size)
{
	if (nla_put(request, type, (int)size, data) < 0)
		abort();
}

void netlink_put_string(struct nl_msg *request, int type, const char *text)
{
	netlink_put(request, type, text, strlen(text) + 1);
}

struct nlattr *netlink_nest(struct nl_msg *request, int type)
{
	struct nlattr *nest = nla_nest_start(request, NLA_F_NESTED | type);

	if (!nest)
		abort();
	return nest;
}

static int send_batch(int socket, struct netlink_batch *batch)
{
	struct LIST(struct iovec) parts = { 0 };

	list_each (request, *batch) {
		struct nlmsghdr *header = nlmsg_hdr(*request);

		list_push(&parts, (struct iovec){ arena_copy(header, header->nlmsg_len), header->nlmsg_len });
		nlmsg_free(*request);
	}
	*batch = (struct netlink_batch){ 0 };
	if (sendmsg(socket, &(struct msghdr){ .msg_iov = parts.items, .msg_iovlen = parts.count }, 0) < 0)
		return -1;
	return 0;
}

/* Returns the errno in the message that ends a request or a dump. */
static int error_in(const struct nlmsghdr *reply)
{
	return -*(const int *)nlmsg_data(reply);
}

int netlink_exchange(int socket, struct netlink_batch *batch, struct netlink_replies *replies)
{
	_Alignas(struct nlmsghdr) char datagram[DATAGRAM_MAX];
	int first_error = 0;

	if (send_batch(socket, batch) < 0)
		return -1;

	/* The kernel handles a request during sendmsg and recv, so an empty queue means that every reply has been read.
	 */
	for (;;) {
		int size = (int)recv(socket, datagram, sizeof(datagram), MSG_DONTWAIT);
		if (size <= 0)
			break;

		for (struct nlmsghdr *reply = (struct nlmsghdr *)datagram; nlmsg_ok(reply, size);
		     reply = nlmsg_next(reply, &size)) {
			bool is_status = reply->nlmsg_type == NLMSG_ERROR || reply->nlmsg_type == NLMSG_DONE;

			if (is_status && !first_error)
				first_error = error_in(reply);
			if (!is_status && replies)
				list_push(replies, arena_copy(reply, reply->nlmsg_len));
		}
	}

	if (errno != EAGAIN)
		return -1;
	errno = first_error;
	return first_error ? -1 : 0;
}
