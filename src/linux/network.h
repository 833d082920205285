/* Working in another network namespace, given its descriptor. */
#pragma once

/* Enters the namespace for good. An ordinary user first enters the user namespace that owns it, to gain the right. */
int network_enter(int network);

/* Creates a socket in that namespace, with SOCK_CLOEXEC added. The calling process changes no namespace. */
int network_socket(int network, int family, int type);
