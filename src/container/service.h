/*
 * A container as a systemd service: it inherits the sockets of LISTEN_FDS, and its READY=1 reaches
 * NOTIFY_SOCKET. The container writes to a socket of ours, so it can tell systemd nothing else.
 */
#pragma once

#include "container/launch.h"

struct service {
	int socket; /* or -1 if systemd is not waiting for a notification */
	pid_t main_pid;
};

/* Adds to an engine's config the variable and the mount that NOTIFY_SOCKET asks for. */
void service_plan(struct oci_config *config);

/* Adds the descriptors and variables that LISTEN_FDS asks for, and creates the source of that mount. */
int service_adopt(struct launch *launch);

/* Binds the socket that the container notifies. Call this just before the workload starts. */
int service_listen(struct service *service, const struct container *container);

/* Reads one message. After READY=1 it tells systemd, and closes the socket. */
int service_relay(struct service *service);

/* Relays until the container is ready, or its process `pidfd` has ended. */
int service_wait_ready(struct service *service, int pidfd);
