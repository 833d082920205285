/* The runtime's side of the handshake in channel.h. */
#include "container/launch.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "container/channel.h"
#include "container/hooks.h"
#include "container/status.h"
#include "container/store.h"
#include "linux/id_map.h"
#include "linux/labels.h"
#include "linux/mount/mounts.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/message.h"
#include "util/text.h"

struct launch launch_new(struct container *container, struct oci_process *process,
			 const struct process_options *options)
{
	return (struct launch){
		.container = container,
		.config = container->config,
		.process = process,
		.options = options,
		.inherited_fds = options->preserve_fds,
		.cgroup_entry = { .clone_into = -1 },
		.root = -1,
		.pidfd = -1,
		.channel = -1,
		.console = -1,
	};
}

void launch_watch(struct launch *launch, const int *fd, int (*on_readable)(struct launch *launch))
{
	list_push(&launch->watches, (struct launch_watch){ fd, on_readable });
}

static int check_options(const struct launch *launch)
{
	const struct process_options *options = launch->options;
	bool hands_over_terminal = launch->process->terminal && options->detach;

	if (hands_over_terminal && !options->console_socket)
		return fail("a detached process with a terminal needs --console-socket");
	if (!hands_over_terminal && options->console_socket)
		return fail("--console-socket is only for a detached process with a terminal");

	/* All of our own are close-on-exec, so none can pass for one that the caller left out. */
	for (int fd = STDERR_FILENO + 1; fd - STDERR_FILENO <= launch->inherited_fds; fd++)
		if (fcntl(fd, F_GETFD) != 0)
			return fail("--preserve-fds: descriptor %d is not open", fd);
	return 0;
}

int launch_prepare(struct launch *launch)
{
	const struct oci_sandbox *sandbox = &launch->config->sandbox;

	if (check_options(launch) < 0 || labels_check(launch->config, launch->process) < 0)
		return -1;

	launch->capabilities = capabilities_parse(launch->process->capabilities);
	if (sandbox->confine) {
		capabilities_limit(&launch->capabilities, sandbox->capabilities);
		launch->process->no_new_privileges = true;
	}

	cleanup_fd int cache = store_open_seccomp_cache(launch->container);
	return cache < 0 ? -1 : seccomp_prepare(&launch->filter, launch->config, cache);
}

static int send_to_socket(const char *path, const char *text, int fd)
{
	cleanup_fd int socket = message_connect(path, SOCK_STREAM);
	if (socket < 0 && errno == EPROTOTYPE)
		socket = message_connect(path, SOCK_SEQPACKET);

	if (socket < 0 || message_send(socket, text, strlen(text), fd) < 0)
		return fail_errno("send a descriptor to %s", path);
	return 0;
}

static int take_console(struct launch *launch, int *master)
{
	if (launch->options->console_socket)
		return send_to_socket(launch->options->console_socket, "/dev/ptmx", *master);

	launch->console = take_fd(master);
	return 0;
}

static int pass_on_listener(const struct launch *launch, int listener)
{
	const struct container *container = launch->container;
	const struct oci_seccomp *seccomp = launch->config->linux.seccomp;
	bool first = launch->create || launch->pid == container->record.pid;
	struct oci_process_state state = {
		.oci_version = OCI_VERSION,
		.fds = strings_of("seccompFd"),
		.pid = launch->pid,
		.metadata = seccomp->listener_metadata,
		.state = first ? status_describe(container, CONTAINER_CREATING, launch->pid)
			       : container_state(container),
	};

	if (send_to_socket(seccomp->listener_path, json_encode(&oci_process_state_type, &state, JSON_COMPACT).data,
			   listener) < 0)
		return fail_within("linux.seccomp.listenerPath");
	return 0;
}

static int watch(const struct launch *launch, const struct oci_mount *mount, int *written)
{
	if (launch->create->watched)
		list_push(launch->create->watched, (struct watched_mount){ mount->destination, take_fd(written) });
	return 0;
}

/* Does what the child asks. *reply may get a descriptor for it. */
static int answer(struct launch *launch, struct channel_message *request, int *reply)
{
	const struct oci_mount *mount =
		request->value < launch->mounts.count ? &launch->mounts.items[request->value] : NULL;

	if (request->word == CHANNEL_OPEN_SOURCE && mount)
		return *reply = mounts_broker_open(mount, MOUNT_PART_SOURCE, request->fd);
	if (request->word == CHANNEL_OPEN_LAYER && mount)
		return *reply = mounts_broker_open(mount, MOUNT_PART_LAYER, request->fd);
	if (request->word == CHANNEL_MAP_IDS && mount)
		return mounts_broker_map(mount, request->fd, launch->pid) < 0
			       ? fail_within("mount %s", mount->destination)
			       : 0;
	if (request->word == CHANNEL_WATCH && mount)
		return watch(launch, mount, &request->fd);
	if (request->word == CHANNEL_RUN_HOOKS && launch->create)
		return hooks_run(launch->container, HOOK_PRESTART, launch->pid) < 0
			       ? -1
			       : hooks_run(launch->container, HOOK_CREATE_RUNTIME, launch->pid);
	if (request->word == CHANNEL_CONSOLE && launch->process->terminal)
		return take_console(launch, &request->fd);
	if (request->word == CHANNEL_LISTENER && launch->config->linux.seccomp)
		return pass_on_listener(launch, request->fd);
	return channel_unexpected(request);
}

static int serve(struct launch *launch, struct channel_message *request)
{
	cleanup_fd int reply = -1;

	int result = answer(launch, request, &reply);
	close_fd(&request->fd);
	return result < 0 ? -1 : channel_send(launch->channel, CHANNEL_DONE, 0, reply);
}

/* So that the process can open /dev/stdout. Pipes only: a file or a terminal there is the caller's own. */
static void give_pipes_to_user(const struct launch *launch)
{
	struct stat status;
	uint32_t owner;

	if (launch->process->terminal ||
	    !id_map_to_host(launch->config->linux.uid_mappings, launch->process->user.uid, &owner) ||
	    owner == geteuid())
		return;

	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fstat(fd, &status) == 0 && S_ISFIFO(status.st_mode) && fchown(fd, owner, (gid_t)-1) < 0 &&
		    errno != EPERM)
			warning("descriptor %d cannot be given to user %u", fd, owner);
}

int launch_set_up(struct launch *launch)
{
	struct channel_message request;

	give_pipes_to_user(launch);
	while (channel_receive(launch->channel, &request) == 0) {
		if (request.word == CHANNEL_READY)
			return 0;
		if (serve(launch, &request) < 0)
			break;
	}
	return -1;
}

int launch_announce(const struct launch *launch)
{
	const struct process_options *options = launch->options;
	const char *pid = arena_printf("%d", launch->pid);

	if (options->pidfd_socket &&
	    send_to_socket(options->pidfd_socket, launch->create ? "standard" : "setns", launch->pidfd) < 0)
		return -1;
	return options->pid_file ? file_replace(AT_FDCWD, options->pid_file, pid, strlen(pid), 0644) : 0;
}

int launch_start(struct launch *launch)
{
	struct channel_message request;

	if (channel_send(launch->channel, CHANNEL_START, 0, -1) < 0)
		return -1;

	while (channel_receive(launch->channel, &request) == 0) {
		if (request.word == CHANNEL_CLOSED || request.word == CHANNEL_STARTED)
			return 0;
		if (request.word != CHANNEL_LISTENER)
			return channel_unexpected(&request);
		if (serve(launch, &request) < 0)
			break;
	}
	return -1;
}

void launch_abort(struct launch *launch)
{
	int cause = errno;

	if (launch->pid > 0 && kill(launch->pid, SIGKILL) == 0 && !cgroup_is_frozen(&launch->container->record.cgroup))
		waitpid(launch->pid, NULL, 0);
	errno = cause;
}
