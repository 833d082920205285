/* The runtime's side of the handshake in channel.h. */
#include "container/launch.h"

#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "container/channel.h"
#include "container/hooks.h"
#include "container/status.h"
#include "container/store.h"
#include "linux/id_map.h"
#include "linux/labels.h"
#include "linux/mount/mounts.h"
#include "util/message.h"

enum {
	SILENCE_SECONDS_MAX = 100
};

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

	/* The range may have gaps, but not at its end. A close-on-exec descriptor is ours, and so is a gap. */
	const int64_t last = (int64_t)STDERR_FILENO + launch->inherited_fds;
	if (launch->inherited_fds && (last > INT_MAX || fcntl((int)last, F_GETFD) != 0))
		return fail("--preserve-fds: descriptor %" PRId64 " is not open", last);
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
	if (cache < 0)
		return -1;
	return seccomp_prepare(&launch->filter, launch->config, cache);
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

static int answer_about_mount(struct launch *launch, struct channel_message *request, int *reply)
{
	if (request->value >= launch->mounts.count)
		return channel_unexpected(request);

	const struct oci_mount *mount = &launch->mounts.items[request->value];

	switch (request->word) {
	case CHANNEL_OPEN_SOURCE:
		*reply = mounts_broker_open(mount, MOUNT_OPEN_SOURCE, request->fd);
		return *reply;
	case CHANNEL_OPEN_LAYER:
		*reply = mounts_broker_open(mount, MOUNT_OPEN_LAYER, request->fd);
		return *reply;
	case CHANNEL_MAP_IDS:
		if (mounts_broker_map(mount, request->fd, launch->pid) < 0)
			return fail_within("mount %s", mount->destination);
		return 0;
	case CHANNEL_WATCH:
		if (launch->create->watched)
			list_push(launch->create->watched,
				  (struct watched_mount){ mount->destination, take_fd(&request->fd) });
		return 0;
	default:
		return channel_unexpected(request);
	}
}

static int run_runtime_hooks(const struct launch *launch)
{
	if (hooks_run(launch->container, HOOK_PRESTART, launch->pid) < 0)
		return -1;
	return hooks_run(launch->container, HOOK_CREATE_RUNTIME, launch->pid);
}

/* Does what the child asks. *reply may get a descriptor to send back. */
static int answer(struct launch *launch, struct channel_message *request, int *reply)
{
	if (request->word == CHANNEL_RUN_HOOKS && launch->create)
		return run_runtime_hooks(launch);
	if (request->word == CHANNEL_CONSOLE && launch->process->terminal)
		return take_console(launch, &request->fd);
	if (request->word == CHANNEL_LISTENER && launch->config->linux.seccomp)
		return pass_on_listener(launch, request->fd);
	return answer_about_mount(launch, request, reply);
}

static int serve(struct launch *launch, struct channel_message *request)
{
	cleanup_fd int reply = -1;

	int result = answer(launch, request, &reply);
	close_fd(&request->fd);
	if (result < 0)
		return -1;
	return channel_send(launch->channel, CHANNEL_DONE, 0, reply);
}

/* A process must own a pipe to open it as /dev/stdout. A file or a terminal is the caller's own, and is left alone. */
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
			warning("cannot change the owner of descriptor %d to user %u", fd, owner);
}

/* A child that runs OCI hooks takes as long as they do, and the config sets their timeouts. */
static int limit_silence(const struct launch *launch, struct oci_hook_list hooks_in_child)
{
	const bool unlimited = launch->may_be_paused || hooks_in_child.count;

	return channel_limit_silence(launch->channel, unlimited ? 0 : SILENCE_SECONDS_MAX);
}

int launch_set_up(struct launch *launch)
{
	struct channel_message request;

	give_pipes_to_user(launch);
	if (limit_silence(launch, launch->config->hooks.create_container) < 0)
		return -1;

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

	if (limit_silence(launch, launch->config->hooks.start_container) < 0 ||
	    channel_send(launch->channel, CHANNEL_START, 0, -1) < 0)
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

	if (launch->pid > 0 && kill(launch->pid, SIGKILL) == 0 && launch->pidfd >= 0 &&
	    !cgroup_is_frozen(&launch->container->record.cgroup) && status_wait_for_end(launch->pidfd))
		waitpid(launch->pid, NULL, 0);
	errno = cause;
}
