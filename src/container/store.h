/*
 * What is kept of a container between commands:
 *
 *	ROOT/ID/claim.json    names all that delete must remove, before any of it exists
 *	ROOT/ID/state.json    its record with its pid, written once the container is whole
 *	ROOT/ID/config.json   the config as launched, so that editing the bundle changes nothing
 *	ROOT/ID/gate          a socket that exists from create until start
 *	ROOT/@seccomp/        compiled filters, shared by all containers
 *
 * Create, start and delete hold a lock on ROOT/ID.
 */
#pragma once

#include "container/container.h"

#define STORE_GATE "gate"

/* Makes the directory of a new container, and locks it. */
int store_create(struct container *container, const char *root, const char *id);

/* Opens the directory without reading the record. Fails with errno ENOENT if there is none. */
int store_open(struct container *container, const char *root, const char *id);

/* Waits for the lock. Fails with errno ENOENT if the container was deleted meanwhile. */
int store_lock(const struct container *container);
void store_unlock(const struct container *container);
bool store_is_locked(const struct container *container);

/* A missing record reads as an empty one. Fails with errno EBADMSG if it is damaged. */
int store_load(struct container *container);
int store_load_claim(struct container *container);
int store_save(struct container *container);
int store_save_config(const struct container *container);

/* The path of a file in the container's directory. */
char *store_path(const struct container *container, const char *name);

int store_open_seccomp_cache(const struct container *container);

/* Needs the lock. */
int store_remove(const struct container *container);
