/* Working in another network namespace, given its descriptor. */
#pragma once

/* For good. An ordinary user also enters the user namespace that owns it, having the privilege only there. */
int network_enter(int network);

/* As socket(2) would in that namespace, with SOCK_CLOEXEC added. This process stays where it is. */
int network_socket(int network, int family, int type);
