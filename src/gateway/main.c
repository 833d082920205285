/* agent-runc-gateway ID, which the runtime starts. gateway.h tells how its parts fit together. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "gateway/confine.h"
#include "gateway/connection.h"
#include "gateway/control.h"
#include "gateway/listeners.h"
#include "util/text.h"

enum {
	LAST_BYTES_SECONDS = 5
};

/* From inside a container's network, a proxy on the host's loopback is out of reach. */
static bool is_reachable(const struct proxy_server *proxy)
{
	if (!proxy)
		return false;
	if (gateway.dials_from_host)
		return true;
	if (proxy->address.kind == PATTERN_HOST)
		return !streq(proxy->address.name.text, "localhost");
	return !address_is_loopback(proxy->address.network);
}

static int find_proxy(void)
{
	struct proxy *proxy;

	if (proxy_from_environment(&proxy) < 0)
		return -1;
	if (!proxy)
		return 0;
	if (!is_reachable(proxy->http))
		proxy->http = NULL;
	if (!is_reachable(proxy->https))
		proxy->https = NULL;
	if (proxy->http || proxy->https)
		gateway.proxy = proxy;
	return 0;
}

static int prepare(void)
{
	setsid();
	signal(SIGPIPE, SIG_IGN);
	connections_prepare();

	gateway.events = event_base_new();
	if (!gateway.events)
		return fail_errno("create an event loop");
	if (control_read_setup(STDIN_FILENO) < 0 || sockets_prepare() < 0 || resolver_prepare() < 0 || find_proxy() < 0)
		return -1;

	struct strings readable = resolver_files_open();
	return confine(&(struct confinement){ .marks_sockets = !gateway.dials_from_host, .readable = readable });
}

/* A program may write and exit at once, and count on the kernel to deliver its bytes. So we relay a while longer. */
static void pass_on_last_bytes(void)
{
	listeners_close();
	event_base_loopexit(gateway.events, &(struct timeval){ .tv_sec = LAST_BYTES_SECONDS });
	while (connections_have_more() && !event_base_got_exit(gateway.events))
		event_base_loop(gateway.events, EVLOOP_ONCE);
	connections_cut();
}

static int serve(int argc, char **argv)
{
	if (argc != 2)
		return fail("only agent-runc starts this program; do not run it by hand");
	gateway.id = argv[1];

	if (prepare() < 0)
		return -1;
	if (event_base_dispatch(gateway.events) < 0)
		return fail_errno("wait for events");
	pass_on_last_bytes();
	return 0;
}

int main(int argc, char **argv)
{
	int result = serve(argc, argv);

	if (result < 0)
		fprintf(stderr, "agent-runc-gateway: %s\n", text_printable(fail_message()));
	report_end(result < 0 ? fail_message() : NULL);

	/* Nothing needs to be undone, and the seccomp filter would refuse the calls that a sanitizer makes at exit. */
	_exit(result < 0 ? EXIT_FAILURE : EXIT_SUCCESS);
}
