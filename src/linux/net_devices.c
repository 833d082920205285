#include "linux/net_devices.h"

#include <linux/rtnetlink.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>

#include "linux/netlink.h"

/* `host` and `container` are route netlink sockets in the two namespaces. `netns` is the container's namespace. */
struct move {
	int host, container;
	int netns;
};

static int open_netlink_in(int netns)
{
	cleanup_fd int home = open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC);
	if (home < 0 || setns(netns, CLONE_NEWNET) < 0)
		return -1;

	cleanup_fd int socket = netlink_open(NETLINK_ROUTE);
	if (setns(home, CLONE_NEWNET) < 0)
		return -1;
	return take_fd(&socket);
}

/* Returns the index of the interface `name` in the socket's namespace, or 0 if there is no such interface. */
static int index_of(int socket, const char *name)
{
	struct ifreq request = { 0 };

	snprintf(request.ifr_name, sizeof(request.ifr_name), "%s", name);
	if (ioctl(socket, SIOCGIFINDEX, &request) < 0)
		return 0;
	return request.ifr_ifindex;
}

static int dump(int socket, int type, struct netlink_replies *replies)
{
	struct netlink_batch batch = { 0 };

	netlink_request(&batch, type, NLM_F_DUMP, &(struct rtgenmsg){ AF_UNSPEC }, sizeof(struct rtgenmsg));
	return netlink_exchange(socket, &batch, replies);
}

static int link_index(const struct nlmsghdr *link)
{
	return ((const struct ifinfomsg *)nlmsg_data(link))->ifi_index;
}

/* A moved device is found by comparing two listings, since the kernel may change its index and choose its name. */
static int added_index(struct netlink_replies before, struct netlink_replies after)
{
	list_each (link, after) {
		bool known = false;

		list_each (old, before)
			known |= link_index(*old) == link_index(*link);
		if (!known)
			return link_index(*link);
	}
	return 0;
}

static const char *new_name(const struct oci_net_device *device)
{
	return text_empty(device->name) ? device->host_name : device->name;
}

static void request_move(struct netlink_batch *batch, int index, const char *name, int netns)
{
	const struct ifinfomsg link = { .ifi_index = index, .ifi_flags = IFF_UP, .ifi_change = IFF_UP };
	struct nl_msg *request = netlink_request(batch, RTM_SETLINK, 0, &link, sizeof(link));

	netlink_put(request, IFLA_NET_NS_FD, &netns, sizeof(netns));
	netlink_put_string(request, IFLA_IFNAME, name);
}

static void request_address(struct netlink_batch *batch, struct nlmsghdr *old, int index)
{
	/* IFA_LABEL is left out, because it holds the device's old name. */
	static const int kept[] = { IFA_ADDRESS, IFA_LOCAL, IFA_BROADCAST, IFA_FLAGS, IFA_RT_PRIORITY };
	struct ifaddrmsg address = *(struct ifaddrmsg *)nlmsg_data(old);

	address.ifa_index = (unsigned)index;
	struct nl_msg *request =
		netlink_request(batch, RTM_NEWADDR, NLM_F_CREATE | NLM_F_REPLACE, &address, sizeof(address));

	array_each (type, kept) {
		const struct nlattr *value = nlmsg_find_attr(old, sizeof(address), *type);

		if (value)
			netlink_put(request, *type, nla_data(value), (size_t)nla_len(value));
	}
}

static int move_device(const struct move *move, const struct oci_net_device *device)
{
	const int old_index = index_of(move->host, device->host_name);
	struct netlink_replies addresses = { 0 };
	struct netlink_replies before = { 0 };
	struct netlink_replies after = { 0 };
	struct netlink_batch batch = { 0 };

	/* A device loses its addresses when it moves, so they are read first and added again afterwards. */
	if (dump(move->host, RTM_GETADDR, &addresses) < 0 || dump(move->container, RTM_GETLINK, &before) < 0)
		return -1;

	request_move(&batch, old_index, new_name(device), move->netns);
	if (netlink_exchange(move->host, &batch, NULL) < 0 || dump(move->container, RTM_GETLINK, &after) < 0)
		return -1;

	list_each (reply, addresses) {
		const struct ifaddrmsg *address = nlmsg_data(*reply);

		if (address->ifa_index != (unsigned)old_index || address->ifa_scope != RT_SCOPE_UNIVERSE ||
		    !(address->ifa_flags & IFA_F_PERMANENT))
			continue;
		request_address(&batch, *reply, added_index(before, after));
		if (netlink_exchange(move->container, &batch, NULL) < 0)
			return -1;
	}
	return 0;
}

static int check_name(const char *name)
{
	const char *percent = strchr(name, '%');

	if (!*name || strlen(name) >= IFNAMSIZ || strpbrk(name, "/: \t\n\v\f\r") || streq(name, ".") ||
	    streq(name, "..") || (percent && !streq(percent, "%d")))
		return fail("\"%s\" is not a valid name for a network device", name);
	return 0;
}

/* The kernel renames a device after moving it, so a bad name would strand it in the container. */
static int check_devices(const struct move *move, const struct oci_config *config)
{
	struct strings taken = { 0 };

	list_each (device, config->linux.net_devices) {
		const char *name = new_name(device);

		if (check_name(device->host_name) < 0 || check_name(name) < 0)
			return -1;
		if (!index_of(move->host, device->host_name))
			return fail("the host has no device %s", device->host_name);
		if (text_ends_with(name, "%d"))
			continue;
		if (index_of(move->container, name) || strings_contain(taken, name))
			return fail("the container already has a device %s; choose another name, or end it in %%d",
				    name);
		list_push(&taken, name);
	}
	return 0;
}

int net_devices_move(const struct oci_config *config, int netns_fd)
{
	cleanup_fd int host = netlink_open(NETLINK_ROUTE);
	if (host < 0)
		return fail_errno("linux.netDevices: open a netlink socket");

	cleanup_fd int container = open_netlink_in(netns_fd);
	if (container < 0)
		return fail_errno("linux.netDevices: enter the container's network namespace");

	const struct move move = { host, container, netns_fd };
	if (check_devices(&move, config) < 0)
		return fail_within("linux.netDevices");

	list_each (device, config->linux.net_devices)
		if (move_device(&move, device) < 0)
			return fail_errno("linux.netDevices: move %s into the container", device->host_name);
	return 0;
}

int loopback_up(void)
{
	struct ifreq request = { .ifr_name = "lo", .ifr_flags = IFF_UP | IFF_LOOPBACK };

	cleanup_fd int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (fd < 0 || ioctl(fd, SIOCSIFFLAGS, &request) < 0)
		return fail_errno("bring up the loopback interface");
	return 0;
}
