#include "sandbox/bridge.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "container/store.h"
#include "linux/labels.h"
#include "util/cleanup.h"
#include "util/fail.h"
#include "util/message.h"
#include "util/path.h"

#define BRIDGE_PROGRAM PKGLIBEXECDIR "/agent-runc-bridge"

void bridge_add_mounts(struct oci_mounts *mounts, const char *service, struct strings names)
{
	const struct strings options = strings_of("ro", "nosuid", "nodev");
	const char *directory = path_join("/run", service);

	list_push(mounts, (struct oci_mount){ directory, MOUNT_TYPE_STATE, service, .options = options });
	list_each (name, names)
		list_push(mounts, (struct oci_mount){ path_join(directory, *name), "bind", BRIDGE_PROGRAM,
						      .options = options });
}

int bridge_create_directory(const struct container *container, const char *service, struct strings names)
{
	if (mkdirat(container->dir, service, 0) < 0 || fchmodat(container->dir, service, 0755, 0) < 0)
		return fail_errno("create %s", store_path(container, service));
	list_each (name, names)
		if (mknodat(container->dir, path_join(service, *name), S_IFREG | 0600, 0) < 0)
			return fail_errno("create %s", store_path(container, path_join(service, *name)));
	return labels_relabel(container->config, store_path(container, service), false);
}

int bridge_listen(const struct container *container, const char *service, const char *name)
{
	const char *socket = path_join(service, name);

	if (labels_set_for_sockets(container->config, true) < 0)
		return -1;
	cleanup_fd int listener = message_bind(container->dir, socket, SOCK_STREAM);
	if (listener < 0 || fchmodat(container->dir, socket, 0666, 0) < 0 || listen(listener, SOMAXCONN) < 0)
		return fail_errno("create %s", store_path(container, socket));
	if (labels_set_for_sockets(container->config, false) < 0)
		return -1;
	return take_fd(&listener);
}
