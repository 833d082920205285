/* The device nodes and links of a container's /dev, and the cgroup rules that go with them. */
#pragma once

#include "libocispec/config.h"
#include "linux/mount/root_path.h"

/* Creates linux.devices. Unless /dev is bound from the host, also creates the default devices and links. */
int devices_create(const struct root *root, const struct oci_config *config);

/* Returns the config's rules, followed by those that permit the default devices. */
struct oci_device_rules devices_rules(const struct oci_config *config);

/* Opens the host's /dev/null with O_PATH, and checks that it is that device. */
int devices_open_null(void);
