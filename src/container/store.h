/*
 * The state directory, ROOT/ID, holds what is known about a container between commands:
 *
 *	ROOT/ID/claim.json    names everything that delete must remove, before any of it exists
 *	ROOT/ID/state.json    its record with its pid, written once the container is built
 *	ROOT/ID/config.json   the config as launched, so that editing the bundle changes nothing
 *	ROOT/ID/gate          the socket at which the first process waits from create until start
 *	ROOT/@seccomp/        compiled filters, shared by all containers
 *
 * Create, start and delete hold a lock on ROOT/ID.
 */
#pragma once

#include "container/container.h"
#include "libocispec/record.h"

#define STORE_START_SOCKET "gate"

/* Makes the directory of a new container, and locks it. */
int store_create(struct container *container, const char *root, const char *id);

/* Opens the directory without reading the record. Returns 1, 0 with a message if there is none, or -1. */
int store_open(struct container *container, const char *root, const char *id);

/* Waits a limited time for the lock. Returns 1, 0 with a message if the container was deleted meanwhile, or -1. */
int store_lock_if_present(const struct container *container);

/* The same, but a deleted container is a failure. */
int store_lock(const struct container *container);
void store_unlock(const struct container *container);
bool store_is_locked(const struct container *container);

/* A container that has no record yet gets an empty one, so neither returns RECORD_ABSENT. */
enum record_result store_load(struct container *container);
enum record_result store_load_claim(struct container *container);

int store_save(struct container *container);
int store_save_config(const struct container *container);

/* The path of a file in the container's directory. */
char *store_path(const struct container *container, const char *name);

int store_open_seccomp_cache(const struct container *container);

/* Needs the lock. */
int store_remove(const struct container *container);
