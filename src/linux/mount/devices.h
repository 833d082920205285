/* The device nodes and links of a container's /dev, and the cgroup rules that go with them. */
#pragma once

#include "libocispec/config.h"
#include "linux/mount/root_path.h"

/* linux.devices, and what the spec gives every container unless its /dev is bound from the host. */
int devices_create(const struct root *root, const struct oci_config *config);

/* The config's rules, then those that permit the default devices. */
struct oci_device_rules devices_rules(const struct oci_config *config);

/* The host's /dev/null with O_PATH, checked to be that device. */
int devices_open_null(void);
