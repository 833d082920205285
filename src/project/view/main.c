/* agent-runc-view, which the runtime starts: makes the mount, gives up privilege, and serves. */
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "linux/id_map.h"
#include "linux/mount/call.h"
#include "project/tree_scan.h"
#include "project/undo/recording.h"
#include "project/view/confine.h"
#include "project/view/disk.h"
#include "project/view/replay.h"
#include "project/view/replayer.h"
#include "project/view/server.h"
#include "util/arena.h"
#include "util/child.h"
#include "util/cleanup.h"
#include "util/clock.h"
#include "util/lock.h"
#include "util/message.h"
#include "util/text.h"
#include "util/untrusted.h"

struct view view = { .layer = -1, .upper = -1, .state = -1 };

struct arguments {
	struct strings all;
	uid_t owner_uid;
	gid_t owner_gid;
	const char *label; /* SELinux's, or NULL */
};

static struct strings values_of(struct strings arguments, const char *key)
{
	struct strings values = { 0 };

	list_each (argument, arguments) {
		const char *rest = text_after(*argument, key);

		if (rest && *rest == '=')
			list_push(&values, rest + 1);
	}
	return values;
}

static uint64_t number_of(struct strings arguments, const char *key)
{
	return strtoull(strings_value(arguments, key) ?: "0", NULL, 10);
}

/* A running server holds a shared lock on its layer, which keeps others from tidying that. */
static int open_layer(const char *path)
{
	view.layer = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (view.layer < 0 || lock_shared(view.layer) < 0)
		return fail_errno("open %s", path);
	view.upper = untrusted_open(view.layer, "upper", O_PATH | O_DIRECTORY);
	return view.upper < 0 ? -1 : 0;
}

static int open_directories(struct strings arguments)
{
	const char *tree = strings_value(arguments, "tree"), *state = strings_value(arguments, "state");
	const char *layer = strings_value(arguments, "layer");
	const struct oci_guards guards = {
		.globs = { values_of(arguments, "mask"), values_of(arguments, "unmask"),
			   values_of(arguments, "protect"), values_of(arguments, "unprotect") },
		.old_masks = strings_value(arguments, "old-masks"),
	};
	struct stat status;

	if (!tree || !state)
		return fail("this program is for agent-runc to start");

	const struct open_directory top = { untrusted_open(AT_FDCWD, tree, O_PATH | O_DIRECTORY), tree };
	if (top.fd < 0 || judge_init(&view.judge, top, &guards.globs) < 0 ||
	    tree_scan_list_old_masks(&guards, &view.judge.tracked.marks) < 0)
		return -1;
	view.judge.destination = strings_value(arguments, "destination");

	view.state = open(state, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (view.state < 0 || fstat(top.fd, &status) < 0)
		return fail_errno("open %s", state);
	view.device = status.st_dev;
	return layer ? open_layer(layer) : 0;
}

static int read_arguments(struct arguments *arguments, struct server *server)
{
	const struct strings all = arguments->all;

	arguments->owner_uid = (uid_t)number_of(all, "owner-uid");
	arguments->owner_gid = (gid_t)number_of(all, "owner-gid");
	arguments->label = strings_value(all, "label");
	server->below = strings_value(all, "below") ?: "";
	server->config_files = values_of(all, "git-config");
	view.worktree_places = values_of(all, "worktree-place");
	view.uid = (uid_t)number_of(all, "uid");
	view.gid = (gid_t)number_of(all, "gid");
	view.read_only = number_of(all, "read-only");
	view.reviewed = number_of(all, "reviewed") && strings_value(all, "layer");
	disk_set_limit(number_of(all, "disk"));

	/* Files are stamped by the coarse clock, which may be a tick behind the exact one. */
	struct timespec now;
	clock_gettime(CLOCK_REALTIME_COARSE, &now);
	view.started = clock_nanoseconds(now);
	if (open_directories(all) < 0)
		return -1;
	recording_init((uint32_t)number_of(all, "run"), strings_value(all, "command") ?: "");
	return 0;
}

/* Root mounts for the container's users. Anyone else mounts in a namespace of their own, for their own processes. */
static int make_mount(struct server *server, const struct arguments *arguments, bool is_root)
{
	server->fuse = open("/dev/fuse", O_RDWR | O_NONBLOCK | O_CLOEXEC);
	if (server->fuse < 0)
		return fail_errno("open /dev/fuse");

	/* The kernel goes by rootmode if an invalidation makes it drop our first answer about the root. */
	struct strings options =
		strings_of(arena_printf("fd=%d", server->fuse), "rootmode=40777", arena_printf("user_id=%u", geteuid()),
			   arena_printf("group_id=%u", getegid()), "default_permissions", "subtype=agent-runc");
	if (is_root)
		list_push(&options, "allow_other");
	if (arguments->label)
		list_push(&options, arena_printf("context=%s", arguments->label));
	return mount_new("fuse", "project", options);
}

/*
 * The replayer must write through its mount, so a read-only sandbox gets a second one. Before Linux 6.15 only an
 * attached mount can be cloned, so the first is attached in a private namespace, where nothing looks at it.
 */
static int mount_for_sandbox(int mount)
{
	if (!view.read_only)
		return fcntl(mount, F_DUPFD_CLOEXEC, 0);
	if (unshare(CLONE_NEWNS) < 0)
		return fail_errno("create a mount namespace");

	cleanup_fd int root = open("/", O_PATH | O_CLOEXEC);
	if (root < 0 || mount_propagate(root, (struct mount_propagation){ MS_SLAVE, true }) < 0 ||
	    mount_attach(mount, root) < 0)
		return fail_errno("attach the project view");

	const int clone = mount_clone(mount, false);
	return clone < 0 ? fail_errno("clone the project view") : clone;
}

static int start_replayer(struct server *server, int mount, bool is_root)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return fail_errno("create a socket pair");

	const pid_t pid = fork();
	if (pid < 0)
		return fail_errno("fork");
	if (pid == 0) {
		const int kept[] = { ends[1], mount };

		if (descriptors_close_from(0, kept, array_count(kept)) < 0 ||
		    (is_root && confine_become(view.uid, view.gid) < 0) || confine_capabilities(false) < 0)
			_exit(EXIT_FAILURE);
		replayer_run(ends[1], mount);
	}
	close(ends[1]);
	server->replayer = ends[0];
	replay_begin(ends[0], pid);
	return 0;
}

/* Returns the mount for the sandbox. */
static int set_up(struct server *server, struct arguments *arguments)
{
	const bool is_root = geteuid() == 0;
	int in_namespace = 0;

	if (read_arguments(arguments, server) < 0)
		return -1;
	if (!is_root && (in_namespace = id_map_enter_own_namespace(CLONE_NEWNS)) <= 0)
		return in_namespace < 0 ? -1 : fail_errno("create a user namespace");

	cleanup_fd int mount = make_mount(server, arguments, is_root);
	cleanup_fd int for_sandbox = mount < 0 ? -1 : mount_for_sandbox(mount);
	if (for_sandbox < 0 || start_replayer(server, mount, is_root) < 0)
		return -1;

	/* Only a dumpable process can write its own id maps. */
	if (is_root && (confine_become(arguments->owner_uid, arguments->owner_gid) < 0 ||
			prctl(PR_SET_DUMPABLE, 1) < 0 || (in_namespace = id_map_enter_own_namespace(0)) < 0))
		return -1;
	if (confine_capabilities(in_namespace) < 0)
		return -1;
	if (chdir("/proc/self/fd") < 0)
		return fail_errno("enter /proc/self/fd");
	return take_fd(&for_sandbox);
}

static void prepare_process(void)
{
	struct rlimit files;
	sigset_t all;

	/* It must outlive a Ctrl-C or a hang-up that the sandbox survives. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	umask(0);
	if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
}

int main(__attribute__((unused)) int argc, char **argv)
{
	struct server server = { .control = STDIN_FILENO, .listener = STDOUT_FILENO };
	struct arguments arguments = { .all = strings_from((const char *const *)argv) };

	prepare_process();

	int mount = set_up(&server, &arguments);
	const char *answer = mount < 0 ? fail_message() : "mounted";
	if (message_send(server.control, answer, strlen(answer), mount) < 0 || mount < 0)
		_exit(EXIT_FAILURE);
	close_fd(&mount);

	const int result = server_run(&server);
	if (result < 0)
		dprintf(STDERR_FILENO, "%s\n", text_printable(fail_message()));
	/* Closing inotify takes the kernel milliseconds, for which nobody should have to wait. */
	if (view.layer >= 0)
		lock_release(view.layer);
	recording_end();
	_exit(result < 0 ? EXIT_FAILURE : EXIT_SUCCESS);
}
