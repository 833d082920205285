#include "gateway/control.h"

#include <string.h>

#include "gateway/gateway.h"
#include "gateway/listeners.h"
#include "gateway/report.h"
#include "gateway/resolver_files.h"
#include "gateway/secret.h"
#include "libocispec/gateway.h"
#include "util/cleanup.h"
#include "util/message.h"

enum {
	ORDER_SECONDS = 10
};

static unsigned members;

static int add_patterns(enum rule_effect effect, struct strings patterns)
{
	list_each (pattern, patterns)
		if (rules_add(&gateway.rules, effect, *pattern) < 0)
			return -1;
	return 0;
}

/* Denials go first, so that a failure leaves nothing wider than was meant. */
static int add_rules(int fd)
{
	struct oci_egress_rules rules = { 0 };
	struct bytes text;

	if (fd_read_all(fd, "the rules", JSON_SIZE_MAX, &text) < 0 ||
	    json_decode(&oci_egress_rules_type, text, &rules) < 0 || add_patterns(RULE_DENY, rules.deny) < 0 ||
	    add_patterns(RULE_ALLOW, rules.allow) < 0)
		return -1;
	return add_patterns(RULE_ALLOW_PUBLIC, rules.allow_public);
}

static void on_member_ended(int pidfd, short what, void *argument)
{
	(void)what, (void)argument;
	close(pidfd);
	if (--members == 0)
		event_base_loopbreak(gateway.events);
}

static int add_member(int pidfd)
{
	if (event_base_once(gateway.events, pidfd, EV_READ, on_member_ended, NULL, NULL) < 0)
		return fail("the gateway cannot watch another container");
	members++;
	return 0;
}

/* Takes *fd if it keeps it. */
static int obey(const struct order *order, int *fd)
{
	switch (order->verb) {
	case ORDER_DIAL_FROM_HOST:
		gateway.dials_from_host = true;
		return 0;
	case ORDER_NETWORK:
		gateway.network = take_fd(fd);
		return 0;
	case ORDER_AUDIT:
		report_audit_to(take_fd(fd));
		return 0;
	case ORDER_REFUSALS:
		report_refusals_to(take_fd(fd));
		return 0;
	case ORDER_LISTEN:
		return listener_add(order->listener, order->port, take_fd(fd));
	case ORDER_SECRET:
		return secret_add(*fd);
	case ORDER_BEGIN:
		return members ? 0 : fail("the gateway was given no container");
	case ORDER_RULES:
		return add_rules(*fd);
	case ORDER_MEMBER:
		return add_member(take_fd(fd));
	case ORDER_RESOLV_CONF:
	case ORDER_HOSTS:
		resolver_files_adopt(order->verb == ORDER_HOSTS ? FILE_HOSTS : FILE_RESOLV_CONF, take_fd(fd));
		return 0;
	default:
		return fail("the gateway knows no order %u", order->verb);
	}
}

/* Returns the verb. */
static int take_order(int socket, enum order_verb first_permitted)
{
	cleanup_fd int fd = -1;
	struct order order;

	if (message_receive(socket, &order, sizeof(order), &fd) != sizeof(order) || order.protocol != GATEWAY_PROTOCOL)
		return fail("the gateway got no order from an agent-runc of its own version");
	if (order.verb < first_permitted)
		return fail("the gateway has already begun");
	return obey(&order, &fd) < 0 ? -1 : order.verb;
}

int control_read_setup(int socket)
{
	int verb;

	do
		verb = take_order(socket, 0);
	while (verb >= 0 && verb != ORDER_BEGIN);
	return verb < 0 ? -1 : 0;
}

static void on_order(int fd, short what, void *argument)
{
	(void)argument;
	if (what & EV_READ) {
		const char *reply = take_order(fd, ORDER_BEGIN + 1) < 0 ? fail_message() : "";

		message_send(fd, reply, strlen(reply) + 1, -1);
	}
	close(fd);
}

void control_on_connection(int socket, short what, void *argument)
{
	int fd = accept4(socket, NULL, NULL, SOCK_NONBLOCK);

	(void)what, (void)argument;
	if (fd >= 0)
		wait_once(fd, EV_READ, ORDER_SECONDS, on_order, NULL);
}
