/*
 * A guard is a mount, and the kernel takes a mount away when the host puts another file under its name, as
 * editors and "git config" do. The sentry is a process outside the container that mounts it again at once.
 * It holds no standard stream, and ends with the container.
 */
#pragma once

#include "container/launch.h"

/* Once the container's mounts are in place. It starts none where nothing is guarded. */
int sentry_start(const struct launch *launch);
