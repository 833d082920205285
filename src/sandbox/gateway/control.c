#include "sandbox/gateway/control.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "container/store.h"
#include "linux/network.h"
#include "net/gateway_protocol.h"
#include "net/proxy.h"
#include "net/tuning.h"
#include "sandbox/audit.h"
#include "sandbox/gateway/learn.h"
#include "sandbox/gateway/secret_value.h"
#include "sandbox/gateway/summary.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/fail.h"
#include "util/message.h"
#include "util/program.h"

#define PROGRAM PKGLIBEXECDIR "/agent-runc-gateway"

enum {
	HOST_NETWORK = -1,
	REPLY_SECONDS = 10,
};

struct outgoing {
	struct control_message message;
	int fd;
};
struct outbox LIST(struct outgoing);

/* Queues a message, which takes over `fd`. If `fd` is -1 from a failed call, this passes that failure on. */
static int pack(struct outbox *outbox, struct control_message message, int fd)
{
	message.protocol = GATEWAY_PROTOCOL;
	if (fd >= 0)
		list_push(outbox, (struct outgoing){ message, fd });
	return fd < 0 ? -1 : 0;
}

static int pack_file(struct outbox *outbox, enum control_type type, int fd)
{
	return pack(outbox, (struct control_message){ .type = (uint8_t)type }, fd);
}

static int pack_copy(struct outbox *outbox, enum control_type type, int fd)
{
	return pack_file(outbox, type, fcntl(fd, F_DUPFD_CLOEXEC, 0)) < 0 ? fail_errno("copy a descriptor") : 0;
}

static void pack_bare(struct outbox *outbox, enum control_type type)
{
	list_push(outbox, (struct outgoing){ { GATEWAY_PROTOCOL, .type = (uint8_t)type }, -1 });
}

static int pack_listener(struct outbox *outbox, enum listener_kind kind, uint16_t leads_to, int fd)
{
	return pack(outbox,
		    (struct control_message){ .type = CONTROL_LISTEN, .listener = (uint8_t)kind, .port = leads_to },
		    fd);
}

static void close_outbox(struct outbox *outbox)
{
	list_each (outgoing, *outbox)
		close_fd(&outgoing->fd);
}

#define cleanup_outbox __attribute__((cleanup(close_outbox)))

static int listen_tuned(int fd)
{
	tune_listener(fd);
	return listen(fd, SOMAXCONN);
}

static int bind_loopback(int network, int family, int type, uint16_t port)
{
	union socket_address address;
	socklen_t size = address_to_socket(address_loopback(family), port, &address);
	const int on = 1;

	cleanup_fd int fd = network == HOST_NETWORK ? socket(family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)
						    : network_socket(network, family, type | SOCK_NONBLOCK);

	/* IP_FREEBIND lets this bind ::1, which is missing where IPv6 is switched off. */
	if (fd < 0 || setsockopt(fd, SOL_IP, IP_FREEBIND, &on, sizeof(on)) < 0 ||
	    (type == SOCK_STREAM && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) < 0) ||
	    bind(fd, &address.any, size) < 0 || (type == SOCK_STREAM && listen_tuned(fd) < 0))
		return fail_errno("listen on port %u of the %s loopback", port,
				  network == HOST_NETWORK ? "host's" : "container's");
	return take_fd(&fd);
}

struct port {
	enum listener_kind kind;
	int network;
	uint16_t number, leads_to;
};

static int pack_port(struct outbox *outbox, struct port port, int family)
{
	int type = port.kind == LISTENER_DNS ? SOCK_DGRAM : SOCK_STREAM;

	int fd = bind_loopback(port.network, family, type, port.number);
	if (fd < 0 && errno == EAFNOSUPPORT)
		return 0;
	return pack_listener(outbox, port.kind, port.leads_to, fd);
}

static int pack_both_families(struct outbox *outbox, struct port port)
{
	if (pack_port(outbox, port, AF_INET) < 0)
		return -1;
	return pack_port(outbox, port, AF_INET6);
}

static const struct oci_gateway *settings_of(const struct gateway_launch *launch)
{
	return launch->container->config->sandbox.gateway;
}

int gateway_bind(struct gateway_launch *launch)
{
	if (launch->control >= 0)
		return 0;

	launch->control = message_bind(launch->container->dir, GATEWAY_CONTROL, SOCK_SEQPACKET | SOCK_NONBLOCK);
	if (launch->control < 0 || listen(launch->control, SOMAXCONN) < 0)
		return fail_errno("create %s", store_path(launch->container, GATEWAY_CONTROL));

	launch->dns = bind_loopback(launch->network, AF_INET, SOCK_DGRAM,
				    gateway_dns_port(settings_of(launch)->loopback_only));
	return launch->dns < 0 ? -1 : 0;
}

static int pack_published(struct outbox *outbox, const struct oci_published_port *port)
{
	struct port published = { LISTENER_PUBLISHED, HOST_NETWORK, port->host_port, port->port };

	while (pack_both_families(outbox, published) < 0) {
		if (port->optional)
			return 0;
		if (!port->movable || errno != EADDRINUSE || published.number == UINT16_MAX)
			return fail("publish: %s; choose another with --publish HOSTPORT:%u", fail_message(),
				    port->port);
		published.number++;
	}
	if (published.number != port->host_port)
		notice("the host's port %u is taken, so this worktree publishes on %u", port->host_port,
		       published.number);
	return 0;
}

static int pack_listeners(struct outbox *outbox, struct gateway_launch *launch)
{
	const struct oci_gateway *settings = settings_of(launch);
	const struct port dns = { LISTENER_DNS, launch->network, gateway_dns_port(settings->loopback_only), 0 };
	const struct port relay = { LISTENER_REDIRECTED, launch->network, GATEWAY_RELAY_PORT, 0 };

	if (gateway_bind(launch) < 0 || pack_listener(outbox, LISTENER_CONTROL, 0, take_fd(&launch->control)) < 0 ||
	    pack_listener(outbox, LISTENER_DNS, 0, take_fd(&launch->dns)) < 0 ||
	    (!settings->loopback_only && pack_port(outbox, dns, AF_INET6) < 0) || pack_both_families(outbox, relay) < 0)
		return -1;

	list_each (port, settings->publish)
		if (pack_published(outbox, port) < 0)
			return -1;
	list_each (port, settings->host_ports)
		if (pack_both_families(outbox, (struct port){ LISTENER_HOST_PORT, launch->network, *port, *port }) < 0)
			return fail_within("host-port");
	return 0;
}

static int pack_secrets(struct outbox *outbox, const struct gateway_launch *launch)
{
	list_each (secret, settings_of(launch)->secrets) {
		const struct port port = { LISTENER_SECRET, launch->network, secret->port, secret->port };

		if (pack_file(outbox, CONTROL_SECRET, secret_message(secret)) < 0 ||
		    pack_port(outbox, port, AF_INET) < 0)
			return fail_within("secret");
	}
	return 0;
}

static int pack_rules(struct outbox *outbox, const struct oci_egress_rules *rules)
{
	int fd = memory_file(json_encode(&oci_egress_rules_type, rules, JSON_COMPACT));

	return pack_file(outbox, CONTROL_RULES, fd) < 0 ? fail_errno("write the gateway's rules") : 0;
}

static int pack_engine_file(struct outbox *outbox, enum control_type type, const char *path)
{
	if (path && pack_file(outbox, type, open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC)) < 0)
		return fail_errno("open %s for the gateway", path);
	return 0;
}

/* Each member sends its resolver files, since a pod's first container may lack one that a later container has. */
static int pack_member(struct outbox *outbox, const struct gateway_launch *member)
{
	const struct oci_gateway *settings = settings_of(member);

	if (pack_copy(outbox, CONTROL_MEMBER, member->pidfd) < 0 ||
	    pack_engine_file(outbox, CONTROL_RESOLV_CONF, settings->resolv_conf) < 0)
		return -1;
	return pack_engine_file(outbox, CONTROL_HOSTS, settings->hosts);
}

/* These are sent first, so that the gateway can log a failure in a later message. */
static int pack_reports(struct outbox *outbox, const struct gateway_launch *launch)
{
	const int flags = O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC;
	int log;

	if (audit_open(launch->container, &log) < 0 || (log >= 0 && pack_file(outbox, CONTROL_AUDIT, log) < 0))
		return -1;
	if (settings_of(launch)->reports_refusals &&
	    pack_file(outbox, CONTROL_REFUSALS, openat(launch->container->dir, GATEWAY_REFUSED, flags, 0600)) < 0)
		return fail_errno("create %s", store_path(launch->container, GATEWAY_REFUSED));
	if (settings_of(launch)->rules.any_public &&
	    pack_file(outbox, CONTROL_LEARNED, openat(launch->container->dir, GATEWAY_LEARNED, flags, 0600)) < 0)
		return fail_errno("create %s", store_path(launch->container, GATEWAY_LEARNED));
	return 0;
}

static int pack_setup(struct outbox *outbox, struct gateway_launch *launch, struct gateway_peers peers)
{
	if (pack_reports(outbox, launch) < 0 || pack_copy(outbox, CONTROL_NETWORK, launch->network) < 0)
		return -1;
	if (settings_of(launch)->dials_from_host)
		pack_bare(outbox, CONTROL_DIAL_FROM_HOST);

	if (pack_listeners(outbox, launch) < 0 || pack_rules(outbox, &settings_of(launch)->rules) < 0 ||
	    pack_secrets(outbox, launch) < 0 || pack_member(outbox, launch) < 0)
		return -1;
	list_each (peer, peers)
		if (pack_copy(outbox, CONTROL_MEMBER, peer->pidfd) < 0)
			return -1;
	pack_bare(outbox, CONTROL_BEGIN);
	return 0;
}

static void use_tls(struct program *program)
{
	static const char *const trust[] = { "SSL_CERT_FILE", "SSL_CERT_DIR" };

	program->path = PROGRAM "-tls";
	array_each (name, trust)
		if (getenv(*name))
			list_push(&program->env, arena_printf("%s=%s", *name, getenv(*name)));
}

/*
 * Starts the gateway, and returns the socket that is its standard input. It gets none of our caller's streams, since
 * the caller may wait for those to close.
 */
static int run_program(struct gateway_launch *launch, bool goes_out)
{
	struct proxy *proxy;
	int ends[2];

	/* An unusable proxy setting is an error only if the gateway is allowed to connect somewhere. */
	bool usable = proxy_from_environment(&proxy) == 0;
	bool has_secrets = goes_out && settings_of(launch)->secrets.count;
	if (!usable && goes_out && (has_secrets || oci_rules_allow_any(&settings_of(launch)->rules)))
		return -1;

	struct program program = { .path = PROGRAM,
				   .args = strings_of("agent-runc-gateway", launch->container->id),
				   .env = usable ? proxy_environment() : (struct strings){ 0 } };
	if (has_secrets)
		use_tls(&program);

	cleanup_fd int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	if (null < 0 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return fail_errno("run " PROGRAM);
	cleanup_fd int our_end = ends[0];
	cleanup_fd int its_end = ends[1];

	launch->pid = program_start(&program, (int[]){ its_end, null, null });
	return launch->pid < 0 ? fail_errno("run " PROGRAM) : take_fd(&our_end);
}

static int start_with(struct gateway_launch *launch, struct outbox outbox, bool goes_out)
{
	cleanup_fd int input = run_program(launch, goes_out);
	if (input < 0)
		return -1;
	list_each (outgoing, outbox)
		if (message_send(input, &outgoing->message, sizeof(outgoing->message), outgoing->fd) < 0)
			return fail_errno("send the network's rules and sockets to " PROGRAM);
	return 0;
}

int gateway_start(struct gateway_launch *launch, struct gateway_peers peers)
{
	cleanup_outbox struct outbox outbox = { 0 };

	if (pack_setup(&outbox, launch, peers) < 0)
		return -1;
	return start_with(launch, outbox, true);
}

int gateway_start_for_port(struct gateway_launch *launch, struct oci_published_port port)
{
	cleanup_outbox struct outbox outbox = { 0 };

	pack_bare(&outbox, CONTROL_DIAL_FROM_HOST);
	if (pack_both_families(&outbox, (struct port){ LISTENER_PUBLISHED, HOST_NETWORK, port.host_port, port.port }) <
	    0)
		return fail("%s; choose another with HOSTPORT:%u", arena_strdup(fail_message()), port.port);
	if (pack_reports(&outbox, launch) < 0 || pack_copy(&outbox, CONTROL_NETWORK, launch->network) < 0 ||
	    pack_copy(&outbox, CONTROL_MEMBER, launch->pidfd) < 0)
		return -1;
	pack_bare(&outbox, CONTROL_BEGIN);
	return start_with(launch, outbox, false);
}

static int request(const struct container *via, const struct outgoing *outgoing)
{
	const struct timeval timeout = { .tv_sec = REPLY_SECONDS };
	char reply[FAIL_MESSAGE_MAX + 1] = "";

	cleanup_fd int socket = message_connect(store_path(via, GATEWAY_CONTROL), SOCK_SEQPACKET);
	if (socket < 0 && errno == ECONNREFUSED) {
		fail_record("the gateway has ended, so the network stays shut until the container or its pod "
			    "is started anew");
		return GATEWAY_ENDED;
	}
	if (socket < 0 || setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout)) < 0 ||
	    message_send(socket, &outgoing->message, sizeof(outgoing->message), outgoing->fd) < 0 ||
	    TEMP_FAILURE_RETRY(recv(socket, reply, FAIL_MESSAGE_MAX, 0)) <= 0)
		return fail("the gateway of container %s does not answer", via->id);
	return *reply ? fail("%s", reply) : 0;
}

static int request_all(const struct container *via, struct outbox outbox)
{
	list_each (outgoing, outbox) {
		int result = request(via, outgoing);
		if (result < 0)
			return result;
	}
	return 0;
}

int gateway_add_member(const struct container *via, const struct gateway_launch *member)
{
	cleanup_outbox struct outbox outbox = { 0 };

	if (pack_member(&outbox, member) < 0)
		return -1;
	return request_all(via, outbox);
}

int gateway_add_rules(const struct container *via, const struct oci_egress_rules *rules)
{
	cleanup_outbox struct outbox outbox = { 0 };

	if (pack_rules(&outbox, rules) < 0)
		return -1;
	return request_all(via, outbox);
}
