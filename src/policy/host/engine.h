/* What a bundle gives away about the engine that made it. Annotations do not count, since an image can set them. */
#pragma once

#include "libocispec/config.h"
#include "policy/host/host.h"

bool engine_is_podman(const char *bundle);

/* One of the bundle's bind mounts. */
struct engine_bind {
	struct oci_mount *mount; /* stale once a mount is added to the config */
	const char *destination;
	struct host_path source;
	bool storage;  /* the engine's own: a volume, or a file that it made for the container */
	bool of_image; /* a volume that the image's VOLUME may have asked for */
};
struct engine_binds LIST(struct engine_bind);

int engine_binds_inspect(struct oci_config *config, const char *bundle, struct engine_binds *binds);
