#include "sandbox/project/views.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "container/store.h"
#include "linux/id_map.h"
#include "linux/labels.h"
#include "linux/mount/mounts.h"
#include "linux/mount/options.h"
#include "project/undo/journal.h"
#include "project/view/protocol.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/message.h"
#include "util/path.h"
#include "util/program.h"
#include "util/text.h"

/* Files in the container's state directory. */
#define LOG "view.log"
#define SOCKET_FORMAT "view-%zu"

enum {
	CATCH_UP_MILLISECONDS_MAX = 5000
};

/* The control socket of each server, in the order of the mounts. */
static struct LIST(int) controls;

static bool is_view(const struct oci_mount *mount)
{
	return streq(mount->type, MOUNT_TYPE_VIEW);
}

static size_t count_views(const struct oci_mount *first, size_t count)
{
	size_t views = 0;

	for (size_t i = 0; i < count; i++)
		views += is_view(&first[i]);
	return views;
}

static void add_each(struct strings *arguments, const char *key, struct strings values)
{
	list_each (value, values)
		list_push(arguments, arena_printf("%s=%s", key, *value));
}

static void add_text(struct strings *arguments, const char *key, const char *value)
{
	add_each(arguments, key, strings_of(value));
}

static void add_number(struct strings *arguments, const char *key, uint64_t number)
{
	add_text(arguments, key, arena_printf("%" PRIu64, number));
}

static struct strings arguments_for(const struct container *container, const struct oci_guarded_tree *tree,
				    const struct oci_mount *mount)
{
	const struct oci_config *config = container->config;
	const struct oci_guards *guards = &config->sandbox.guards;
	struct strings arguments = strings_of(path_name(VIEW_PROGRAM));

	add_text(&arguments, "tree", tree->path);
	add_text(&arguments, "below", path_below(mount->source, tree->path));
	add_text(&arguments, "destination", mount->destination);
	add_text(&arguments, "layer", tree->layer);
	add_text(&arguments, "state", tree->state);
	add_text(&arguments, "old-masks", guards->old_masks);
	add_number(&arguments, "run", journal_run_of(container->id, container->record.created));
	if (config->process)
		add_text(&arguments, "command", arena_printf("%.60s", strings_join(config->process->args, " ")));
	add_number(&arguments, "owner-uid", tree->uid);
	add_number(&arguments, "owner-gid", tree->gid);
	add_number(&arguments, "uid", guards->uid);
	add_number(&arguments, "gid", guards->gid);
	add_number(&arguments, "read-only", mount_is_read_only(mount) || !tree->layer);
	add_number(&arguments, "reviewed", guards->reviewed);
	add_number(&arguments, "disk", guards->disk);
	add_each(&arguments, "mask", guards->globs.mask);
	add_each(&arguments, "unmask", guards->globs.unmask);
	add_each(&arguments, "protect", guards->globs.protect);
	add_each(&arguments, "unprotect", guards->globs.unprotect);
	add_each(&arguments, "git-config", guards->git_configs);
	add_text(&arguments, "worktree-place", "/tmp");
	list_each (other, config->mounts)
		if ((is_view(other) || mount_is_bind(other)) && !mount_is_read_only(other))
			add_text(&arguments, "worktree-place", other->destination);

	/* In a user namespace SELinux takes no label for FUSE, whose files then get the type fusefs_t. */
	if (geteuid() == 0 && labels_for_mounts(config) && !id_map_in_user_namespace())
		add_text(&arguments, "label", labels_for_mounts(config));
	return arguments;
}

/* Git's settings may name a file by "~/". The second of the files is in that home. */
static struct strings environment_for(const struct oci_guards *guards)
{
	struct strings environment = { 0 };

	if (guards->git_configs.count > 1)
		add_text(&environment, "HOME", path_parent(guards->git_configs.items[1]));
	return environment;
}

static int start_server(const struct container *container, const struct oci_mount *mount, int log)
{
	const struct oci_guards *guards = &container->config->sandbox.guards;
	const struct oci_guarded_tree *tree = mount->source ? oci_guarded_tree_of(guards, mount->source) : NULL;
	const char *socket = arena_printf(SOCKET_FORMAT, controls.count);
	int ends[2];

	if (!tree)
		return fail("mount %s: only the policy can add a mount of type " MOUNT_TYPE_VIEW, mount->destination);

	cleanup_fd int listener = message_bind(container->dir, socket, SOCK_STREAM);
	if (listener < 0 || listen(listener, SOMAXCONN) < 0 ||
	    socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return fail_errno("create %s", store_path(container, socket));

	cleanup_fd int servers_end = ends[1];
	const struct program server = { .path = VIEW_PROGRAM,
					.args = arguments_for(container, tree, mount),
					.env = environment_for(guards),
					.own_session = true };
	list_push(&controls, ends[0]);
	if (program_start(&server, (int[]){ servers_end, listener, log }) < 0)
		return fail_within("start the project view");
	return 0;
}

int views_start(struct launch *launch)
{
	const struct oci_mounts mounts = launch->config->mounts;

	controls.count = 0;
	if (!count_views(mounts.items, mounts.count))
		return 0;

	cleanup_fd int log = openat(launch->container->dir, LOG, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
	if (log < 0)
		return fail_errno("create %s", store_path(launch->container, LOG));
	list_each (mount, mounts)
		if (is_view(mount) && start_server(launch->container, mount, log) < 0)
			return -1;
	return 0;
}

int views_tie_to_container(struct launch *launch)
{
	/* If a server has failed, the child hears why. */
	list_each (control, controls) {
		if (message_send(*control, "", 1, launch->pidfd) < 0 && errno != EPIPE && errno != ECONNRESET)
			return fail_errno("send the container's pidfd to the project view");
		close_fd(control);
	}
	return 0;
}

int views_take_mount(__attribute__((unused)) struct launch *launch, const struct mounter *mounter, size_t index)
{
	char answer[FAIL_MESSAGE_MAX] = "";
	int *control = &controls.items[count_views(mounter->mounts.items, index)], mount = -1;
	ssize_t size = message_receive(*control, answer, sizeof(answer) - 1, &mount);

	/* A server that has failed may not have read the pidfd, and its reason then comes after this error. */
	if (size < 0 && errno == ECONNRESET)
		size = message_receive(*control, answer, sizeof(answer) - 1, &mount);
	close_fd(control);
	if (size <= 0)
		return fail("the project view's server has ended before it made its mount");
	return mount < 0 ? fail("the project view: %s", answer) : mount;
}

int views_catch_up(struct launch *launch)
{
	const struct oci_mounts mounts = launch->config->mounts;

	for (size_t i = count_views(mounts.items, mounts.count); i-- > 0;) {
		const char *socket = store_path(launch->container, arena_printf(SOCKET_FORMAT, i));
		cleanup_fd int connection = message_connect(socket, SOCK_STREAM);

		/* Without a server there is nothing to wait for, and the process gets errors. */
		if (connection >= 0)
			poll(&(struct pollfd){ .fd = connection, .events = POLLIN }, 1, CATCH_UP_MILLISECONDS_MAX);
	}
	return 0;
}

void views_end(const struct container *container)
{
	const struct oci_mounts mounts = container->config->mounts;
	const size_t count = count_views(mounts.items, mounts.count);
	struct bytes log;

	list_each (control, controls)
		close_fd(control);
	if (!count)
		return;
	if (container->record.pid && file_read(container->dir, LOG, FAIL_MESSAGE_MAX * count, &log) == 0 &&
	    log.size > 1)
		warning("the project view has failed: %s", strsep(&log.data, "\n"));
	unlinkat(container->dir, LOG, 0);
	for (size_t i = 0; i < count; i++)
		unlinkat(container->dir, arena_printf(SOCKET_FORMAT, i), 0);
}
