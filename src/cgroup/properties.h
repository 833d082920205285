/* Properties of a systemd unit, as the arguments that agent-runc-systemd takes. Private to src/cgroup. */
#pragma once

#include "cgroup/devices.h"
#include "cgroup/limits.h"

void properties_add(struct strings *args, const char *name, const char *type, const char *value);

/* Settings that systemd has no property for are left out, since systemd never resets their files. */
int properties_of_settings(struct strings *args, struct settings settings);
void properties_of_devices(struct strings *args, const struct device_policy *policy);

/* Reads "org.systemd.property.NAME" annotations, in GVariant's syntax, and refuses those that could act on the host. */
int properties_of_annotations(struct strings *args, struct json_map annotations);
