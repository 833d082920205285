/* The maps between a user namespace's ids and those outside it. */
#pragma once

#include <sys/types.h>

#include "libocispec/config.h"

/* Whether we are in a user namespace other than the machine's first, as under a rootless engine. */
bool id_map_in_user_namespace(void);

/* Translates an id from inside to outside. An empty map changes nothing. False if it is unmapped. */
bool id_map_to_host(struct oci_id_map map, uint32_t id, uint32_t *host_id);

/* For a mount. Every other id stays as it is, so that other people's files keep their owners. */
struct oci_id_map id_map_swapping(uint32_t a, uint32_t b);

/* Gives the new user namespace of `pid` its maps, by newuidmap and newgidmap where we may not. */
int id_map_write(pid_t pid, struct oci_id_map uids, struct oci_id_map gids);

/* A descriptor of a new, empty user namespace with these maps, which is what an id-mapped mount takes. */
int id_map_namespace(struct oci_id_map uids, struct oci_id_map gids);
