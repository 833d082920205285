/*
 * Reads resolv.conf and hosts: the host's for a jail, and the engine's for a container. Each use reads the file
 * anew, since Docker and Podman fill theirs after we have started, and a laptop changes networks.
 */
#pragma once

#include "net/address.h"
#include "net/host_name.h"
#include "util/list.h"

enum {
	ADDRESSES_MAX = 8
};

struct addresses {
	struct address items[ADDRESSES_MAX];
	size_t count;
};

/* Adds the address, unless it is in the list already or the list is full. */
void addresses_add(struct addresses *addresses, struct address address);

struct resolver_settings {
	struct addresses servers;
	struct strings search; /* in the arena */
	bool through_docker;
};

enum resolver_file {
	FILE_RESOLV_CONF,
	FILE_HOSTS,
};

/* Takes over an engine's file, unless the gateway has one of that kind already. */
void resolver_files_adopt(enum resolver_file which, int fd);

/* Opens the host's files, and returns the directories that must stay readable to see them replaced. */
struct strings resolver_files_open(void);

struct resolver_settings resolver_settings(void);

/* Adds the name's addresses in the hosts file to `found`. */
void hosts_find_addresses(const struct host_name *name, struct addresses *found);

struct host_names LIST(struct host_name);

/* Returns the names that the hosts file gives to the address, in the arena. */
struct host_names hosts_find_names(struct address address);
