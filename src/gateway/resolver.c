#include "gateway/resolver.h"

#include <ares.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/random.h>

#include "gateway/gateway.h"
#include "gateway/sockets.h"
#include "net/gateway_protocol.h"
#include "util/arena.h"

enum {
	TRY_MILLISECONDS = 1500,
	TRIES = 2,
	SEARCH_DOMAINS_MAX = 32,
	OWN_PORTS_START = GATEWAY_RELAY_PORT + 1,
};

struct lookup {
	ares_channel channel;
	struct event *timer;
	struct event *sockets[2 * ADDRESSES_MAX]; /* UDP and TCP, to each server */
	bool finished;
	struct resolution resolution;
	resolved_fn *done;
	void *context;
};

int resolver_prepare(void)
{
	unsigned seed;

	/* Without /dev/urandom, c-ares before 1.19.1 draws its query ids from rand. */
	if (getrandom(&seed, sizeof(seed), 0) != sizeof(seed))
		return fail_errno("get random bytes");
	srand(seed);
	if (ares_library_init(ARES_LIB_INIT_ALL) != ARES_SUCCESS)
		return fail("the DNS library c-ares failed to start");
	return 0;
}

/* c-ares may not be destroyed from within its own callback, so this function follows every call into c-ares. */
static void conclude(struct lookup *lookup)
{
	struct timeval time;

	if (!lookup->finished) {
		evtimer_add(lookup->timer, ares_timeout(lookup->channel, &(struct timeval){ .tv_sec = 1 }, &time));
		return;
	}
	if (lookup->channel)
		ares_destroy(lookup->channel);
	event_free(lookup->timer);
	lookup->done(lookup->context, &lookup->resolution);
	free(lookup);
}

static void on_event(int fd, short what, void *argument)
{
	struct lookup *lookup = argument;

	ares_process_fd(lookup->channel, what & EV_READ ? fd : ARES_SOCKET_BAD, what & EV_WRITE ? fd : ARES_SOCKET_BAD);
	conclude(lookup);
}

static void on_socket_state(void *argument, ares_socket_t fd, int readable, int writable)
{
	struct lookup *lookup = argument;
	struct event **spare = NULL;

	array_each (event, lookup->sockets) {
		if (*event && event_get_fd(*event) == fd) {
			event_free(*event);
			*event = NULL;
		}
		if (!*event)
			spare = event;
	}
	if (spare && (readable || writable))
		*spare = watch(fd, (short)((readable ? EV_READ : 0) | (writable ? EV_WRITE : 0)), on_event, lookup);
}

/*
 * The kernel remembers a redirect by address and port for a while. From an ephemeral port that the workload
 * has just asked from, our own query would be redirected too.
 */
static void avoid_workloads_ports(int fd)
{
	union socket_address local;
	socklen_t size = sizeof(local);

	if (getsockname(fd, &local.any, &size) < 0)
		return;
	/* Both families keep the port in the same place. If that port is taken, the kernel picks an ephemeral one. */
	local.v4.sin_port = htons((uint16_t)(OWN_PORTS_START + arc4random_uniform(UINT16_MAX - OWN_PORTS_START)));
	(void)bind(fd, &local.any, size);
}

static int on_new_socket(ares_socket_t fd, int type, void *argument)
{
	(void)argument;
	if (type == SOCK_DGRAM && !gateway.dials_from_host)
		avoid_workloads_ports(fd);
	return socket_exempt(fd);
}

static void add_family(struct resolution *resolution, const struct ares_addrinfo *info, int family)
{
	size_t room = ADDRESSES_MAX / 2;

	for (const struct ares_addrinfo_node *node = info->nodes; node && room; node = node->ai_next) {
		if (node->ai_family != family)
			continue;
		if (!resolution->addresses.count || node->ai_ttl < resolution->seconds)
			resolution->seconds = node->ai_ttl;
		addresses_add(&resolution->addresses, address_of_socket(node->ai_addr));
		room--;
	}
}

static void on_answer(void *argument, int status, int timeouts, struct ares_addrinfo *info)
{
	struct lookup *lookup = argument;

	(void)timeouts;
	if (info) {
		add_family(&lookup->resolution, info, AF_INET);
		add_family(&lookup->resolution, info, AF_INET6);
		ares_freeaddrinfo(info);
	}
	if (lookup->resolution.addresses.count)
		lookup->resolution.code = DNS_OK;
	else if (status == ARES_SUCCESS || status == ARES_ENOTFOUND || status == ARES_ENODATA)
		lookup->resolution.code = DNS_NO_SUCH_NAME;
	lookup->finished = true;
}

static int set_servers(ares_channel channel, const struct addresses *servers)
{
	struct ares_addr_node nodes[ADDRESSES_MAX] = { 0 };

	for (size_t i = 0; i < servers->count; i++) {
		nodes[i].next = i + 1 < servers->count ? &nodes[i + 1] : NULL;
		nodes[i].family = address_family(servers->items[i]);
		if (nodes[i].family == AF_INET)
			nodes[i].addr.addr4.s_addr = htonl(address_ipv4(servers->items[i]));
		else
			memcpy(&nodes[i].addr.addr6, &servers->items[i], sizeof(nodes[i].addr.addr6));
	}
	return ares_set_servers(channel, nodes);
}

static bool ask(struct lookup *lookup, const struct host_name *name, bool search)
{
	const struct resolver_settings settings = resolver_settings();
	const struct ares_addrinfo_hints hints = { .ai_flags = ARES_AI_NOSORT };
	struct ares_options options = {
		.flags = ARES_FLAG_NOALIASES,
		.timeout = TRY_MILLISECONDS,
		.tries = TRIES,
		.ndots = 1,
		.domains = (char **)settings.search.items,
		.ndomains = (int)MIN(settings.search.count, SEARCH_DOMAINS_MAX),
		.lookups = "b",
		.sock_state_cb = on_socket_state,
		.sock_state_cb_data = lookup,
	};
	const int given = ARES_OPT_FLAGS | ARES_OPT_TIMEOUTMS | ARES_OPT_TRIES | ARES_OPT_NDOTS | ARES_OPT_DOMAINS |
			  ARES_OPT_LOOKUPS | ARES_OPT_SOCK_STATE_CB | ARES_OPT_NOROTATE;

	if (!settings.servers.count || ares_init_options(&lookup->channel, &options, given) != ARES_SUCCESS ||
	    set_servers(lookup->channel, &settings.servers) != ARES_SUCCESS)
		return false;
	ares_set_socket_configure_callback(lookup->channel, on_new_socket, NULL);
	ares_getaddrinfo(lookup->channel, arena_printf("%s%s", name->text, search && options.ndomains ? "" : "."), NULL,
			 &hints, on_answer, lookup);
	return true;
}

void resolver_look_up(const struct host_name *name, bool search, resolved_fn *done, void *context)
{
	struct resolution listed = { .code = DNS_OK };

	hosts_find_addresses(name, &listed.addresses);
	if (listed.addresses.count) {
		done(context, &listed);
		return;
	}

	struct lookup *lookup = allocate(sizeof(*lookup));
	*lookup = (struct lookup){ .resolution.code = DNS_SERVER_FAILURE, .done = done, .context = context };
	lookup->timer = timer_new(on_event, lookup);

	void *mark = arena_mark();
	if (!ask(lookup, name, search))
		lookup->finished = true;
	arena_release(mark);
	conclude(lookup);
}
