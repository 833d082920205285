/*
 * Which of a bundle's binds come from the engine's own storage, and which are the user's.
 *
 * The difference decides protections: only a user's directory can be a project, with guards, and the files that an
 * engine makes for a container are bound without a check. So the spelling of a bind's source proves nothing. Storage is
 * located from what the engine alone chooses: the path of the bundle, the path of the root, the container's random id
 * and its pod. That also finds storage that was moved to a custom directory. Any other bind is the user's.
 */
#pragma once

#include "libocispec/config.h"
#include "policy/host/host.h"

/* Whether the bundle lies in containers/storage, as those of Podman and CRI-O do. */
bool engine_is_podman(const char *bundle);

#define DOCKER_SOCKET "/run/docker.sock"

/* The API socket of the Docker or rootful Podman that wrote this config. NULL for any other engine, and for a pod. */
const char *engine_socket(const struct oci_config *config, const char *bundle);

/* Whether the user may write to that socket, and so can start any container as root. Only /etc/group is consulted. */
bool engine_admits(const char *socket, uid_t user);

enum bind_origin {
	BIND_OF_USER,
	BIND_VOLUME,      /* in the engine's storage, but possibly a mount of any directory of the host */
	BIND_ENGINE_FILE, /* made by the engine for this container or its pod, such as /etc/hosts or /dev/shm */
};

/* One of the bundle's bind mounts. */
struct engine_bind {
	struct oci_mount *mount; /* stale once a mount is added to the config */
	const char *destination;
	struct host_path source;
	enum bind_origin origin;
	bool of_image; /* an unnamed volume, which the image's VOLUME may have asked for */
};
struct engine_binds LIST(struct engine_bind);

int engine_binds_inspect(struct oci_config *config, const char *bundle, struct engine_binds *binds);

/* Whether the bind shows a directory of the user's files, rather than storage or a kernel file system. */
bool engine_bind_is_user_directory(const struct engine_bind *bind);
