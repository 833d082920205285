/* The maps between a user namespace's ids and those outside it. */
#pragma once

#include "libocispec/config.h"

/* Tells whether this process is outside the initial user namespace, as it is under a rootless engine. */
bool id_map_in_user_namespace(void);

/* Translates an id from inside to outside. An empty map changes nothing. Returns false for an unmapped id. */
bool id_map_to_host(struct oci_id_map map, uint32_t id, uint32_t *host_id);

/* Returns a mount's map that swaps `a` and `b`. All other ids stay, so other users' files keep their owners. */
struct oci_id_map id_map_swapping(uint32_t a, uint32_t b);

/* Writes the maps of the new user namespace of `pid`. Without the privilege for that, runs newuidmap and newgidmap. */
int id_map_write(pid_t pid, struct oci_id_map uids, struct oci_id_map gids);

/* Returns a descriptor of a new, empty user namespace with these maps, for an id-mapped mount. */
int id_map_namespace(struct oci_id_map uids, struct oci_id_map gids);

/*
 * Enters a new user namespace in which only our own user and group exist, and the other namespaces in `flags`. Returns
 * 1, or 0 with errno set if the kernel refuses, or -1.
 */
int id_map_enter_own_namespace(int flags);
