/* Sets up the guest's network, and forwards ports between the guest's loopback and the jail's. */
#include <arpa/inet.h>
#include <net/if.h>
#include <net/route.h>
#include <netinet/tcp.h>

#include "linux/net_devices.h"
#include "util/child.h"
#include "vm/guest.h"

#define DEVICE "eth0"

union endpoint {
	struct sockaddr any;
	struct sockaddr_in ipv4;
	struct sockaddr_in6 ipv6;
};

/* A server that listens on "localhost" may be at either address. */
static const char *const loopbacks[] = { "127.0.0.1", "::1" };

static union endpoint endpoint_at(const char *address, uint16_t port)
{
	union endpoint at = { .ipv6 = { .sin6_family = AF_INET6, .sin6_port = htons(port) } };

	if (inet_pton(AF_INET6, address, &at.ipv6.sin6_addr) != 1)
		at.ipv4 = (struct sockaddr_in){ AF_INET, htons(port), .sin_addr = { inet_addr(address) } };
	return at;
}

static int raise_device(void)
{
	const struct sockaddr anywhere = endpoint_at("0.0.0.0", 0).any;
	struct ifreq address = { .ifr_name = DEVICE, .ifr_addr = endpoint_at(VM_GUEST_ADDRESS, 0).any };
	struct ifreq mask = { .ifr_name = DEVICE, .ifr_netmask = endpoint_at(VM_NETMASK, 0).any };
	struct ifreq up = { .ifr_name = DEVICE, .ifr_flags = IFF_UP };
	struct rtentry route = { .rt_dst = anywhere,
				 .rt_genmask = anywhere,
				 .rt_gateway = endpoint_at(VM_JAIL_ADDRESS, 0).any,
				 .rt_flags = RTF_UP | RTF_GATEWAY };

	cleanup_fd int control = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (ioctl(control, SIOCSIFADDR, &address) < 0 || ioctl(control, SIOCSIFNETMASK, &mask) < 0 ||
	    ioctl(control, SIOCSIFFLAGS, &up) < 0 || ioctl(control, SIOCADDRT, &route) < 0)
		return fail_errno("set up " DEVICE);
	return 0;
}

static int add_forwarder(struct forwarders *forwarders, union endpoint at, bool inward, uint16_t port)
{
	cleanup_fd int listener = socket(at.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	if (listener < 0 || bind(listener, &at.any, sizeof(at)) < 0 || listen(listener, SOMAXCONN) < 0)
		return fail_errno("forward port %u", port);
	list_push(forwarders, (struct forwarder){ take_fd(&listener), inward, port });
	return 0;
}

int guest_start_network(const struct vm_order *order, struct forwarders *forwarders)
{
	static const char resolver[] = "nameserver " VM_RESOLVER_ADDRESS "\n";

	if (sethostname(order->hostname, strlen(order->hostname)) < 0)
		return fail_errno("set the host name");
	if (loopback_up() < 0 || raise_device() < 0 ||
	    file_replace(AT_FDCWD, "/etc/resolv.conf", resolver, strlen(resolver), 0644) < 0)
		return -1;

	for (size_t i = 0; i < order->published.count; i++)
		if (add_forwarder(forwarders, endpoint_at(VM_GUEST_ADDRESS, (uint16_t)(VM_FIRST_ENTRY_PORT + i)), true,
				  order->published.items[i]) < 0)
			return -1;
	list_each (port, order->host_ports) {
		if (add_forwarder(forwarders, endpoint_at(loopbacks[0], *port), false, *port) < 0)
			return -1;
		/* A failure is ignored, since some kernels have IPv6 in a module that is not loaded. */
		(void)add_forwarder(forwarders, endpoint_at(loopbacks[1], *port), false, *port);
	}
	return 0;
}

static int connect_to(const char *address, uint16_t port)
{
	const union endpoint at = endpoint_at(address, port);
	cleanup_fd int server = socket(at.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (server < 0 || connect(server, &at.any, sizeof(at)) < 0)
		return -1;
	return take_fd(&server);
}

static int dial(const struct forwarder *forwarder)
{
	if (!forwarder->inward)
		return connect_to(VM_JAIL_ADDRESS, forwarder->port);

	int server = connect_to(loopbacks[0], forwarder->port);
	return server >= 0 ? server : connect_to(loopbacks[1], forwarder->port);
}

static void copy(int from, int to)
{
	char data[64 << 10];
	ssize_t count;

	setsockopt(to, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	while ((count = read(from, data, sizeof(data))) > 0 && fd_write_all(to, data, (size_t)count) == 0)
		continue;
	shutdown(to, count == 0 ? SHUT_WR : SHUT_RDWR);
}

/* Relays one connection, with a process for each direction. */
static _Noreturn void serve(const struct forwarder *forwarder, int client)
{
	(void)descriptors_close_from(STDERR_FILENO + 1, &client, 1);

	int server = dial(forwarder);
	if (server < 0)
		_exit(0);

	pid_t child = fork();
	if (child == 0)
		copy(server, client);
	else if (child > 0)
		copy(client, server);
	_exit(0);
}

void guest_forward(const struct forwarder *forwarder)
{
	for (int client; (client = accept4(forwarder->listener, NULL, NULL, SOCK_CLOEXEC)) >= 0; close(client))
		if (fork() == 0)
			serve(forwarder, client);
}
