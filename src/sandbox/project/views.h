/* The runtime's side of the project view: a server for each mount of that type (project/view/protocol.h). */
#pragma once

#include "container/launch.h"

struct mounter;

/* The servers make their mounts while the launcher goes on. */
int views_start(struct launch *launch);

/* Once the child exists: tells each server which process it is to end with. */
int views_tie_to_container(struct launch *launch);

/* In the child: takes the mount from its server. */
int views_take_mount(struct launch *launch, const struct mounter *mounter, size_t index);

/* Before an exec or a join: waits until the sandbox can see all that the host has changed. */
int views_catch_up(struct launch *launch);

/* Warns if a server has failed. */
void views_end(const struct container *container);
