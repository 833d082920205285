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
	MESSAGE_MILLISECONDS = 10000
};

/* How many of the containers that share the gateway are still running. */
static unsigned members;

static void on_connection(int socket, short what, void *argument);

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
	gateway.rules.any_public |= rules.any_public;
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

/* Sets *fd to -1 if the gateway keeps that descriptor. */
static int apply(const struct control_message *message, int *fd)
{
	switch (message->type) {
	case CONTROL_DIAL_FROM_HOST:
		gateway.dials_from_host = true;
		return 0;
	case CONTROL_NETWORK:
		gateway.network = take_fd(fd);
		return 0;
	case CONTROL_AUDIT:
		report_audit_to(take_fd(fd));
		return 0;
	case CONTROL_REFUSALS:
		report_refusals_to(take_fd(fd));
		return 0;
	case CONTROL_LEARNED:
		report_learned_to(take_fd(fd));
		return 0;
	case CONTROL_LISTEN:
		if (message->listener == LISTENER_CONTROL)
			return listener_add_control(take_fd(fd), on_connection);
		return listener_add(message->listener, message->port, take_fd(fd));
	case CONTROL_SECRET:
		return secret_add(*fd);
	case CONTROL_BEGIN:
		if (!members)
			return fail("the gateway was given no container to serve");
		return 0;
	case CONTROL_RULES:
		return add_rules(*fd);
	case CONTROL_MEMBER:
		return add_member(take_fd(fd));
	case CONTROL_RESOLV_CONF:
	case CONTROL_HOSTS:
		resolver_files_adopt(message->type == CONTROL_HOSTS ? FILE_HOSTS : FILE_RESOLV_CONF, take_fd(fd));
		return 0;
	default:
		return fail("the gateway does not know control message %u; start the sandbox anew after an upgrade",
			    message->type);
	}
}

/* Receives and applies one control message, and returns its type. */
static int take_message(int socket, enum control_type first_permitted)
{
	cleanup_fd int fd = -1;
	struct control_message message;

	if (message_receive(socket, &message, sizeof(message), &fd) != sizeof(message) ||
	    message.protocol != GATEWAY_PROTOCOL)
		return fail("the gateway got no valid control message; it may be from another version of agent-runc, "
			    "so start the sandbox anew");
	if (message.type < first_permitted)
		return fail("the gateway takes that control message only while it starts");
	if (apply(&message, &fd) < 0)
		return -1;
	return message.type;
}

int control_read_setup(int socket)
{
	for (;;) {
		int type = take_message(socket, 0);

		if (type < 0)
			return -1;
		if (type == CONTROL_BEGIN)
			return 0;
	}
}

static void on_message(int fd, short what, void *argument)
{
	(void)argument;
	if (what & EV_READ) {
		const char *reply = take_message(fd, CONTROL_BEGIN + 1) < 0 ? fail_message() : "";

		message_send(fd, reply, strlen(reply) + 1, -1);
	}
	close(fd);
}

static void on_connection(int socket, short what, void *argument)
{
	int fd = accept4(socket, NULL, NULL, SOCK_NONBLOCK);

	(void)what, (void)argument;
	if (fd >= 0)
		wait_once(fd, EV_READ, MESSAGE_MILLISECONDS, on_message, NULL);
}
