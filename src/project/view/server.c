#include "project/view/server.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/socket.h>

#include "project/real.h"
#include "project/tree_scan.h"
#include "project/view/confine.h"
#include "project/view/events.h"
#include "project/view/handlers/locks.h"
#include "project/view/handlers/operations.h"
#include "project/view/replay.h"
#include "project/view/request.h"
#include "project/view/upper.h"
#include "project/view/warm.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/path.h"

/* Waking a sleeping server costs more than most requests, so it stays awake this long after each. */
#define AWAKE_NANOSECONDS INT64_C(50000)

/* If other work takes the processor from it meanwhile, sleeping is quicker, and it does that for this long. */
#define CONTENDED_NANOSECONDS INT64_C(200000000)

/* The loop looks at its other descriptors this often, however many requests are waiting. */
#define ATTENTION_NANOSECONDS INT64_C(500000)

enum {
	/* A command that ends sooner and touches no file never pays for the scan. */
	PREPARE_AFTER_MILLISECONDS = 25,
	WARM_AFTER_MILLISECONDS = 200,
	BACKGROUND_REQUESTS_MAX = 256,
	WAITERS_MAX = 64,
};

enum {
	POLL_FUSE,
	POLL_EVENTS,
	POLL_REPLAYER,
	POLL_LISTENER,
	POLL_END, /* the control socket, and then the pidfd that has come through it */
	POLL_COUNT
};

static struct pollfd watched[POLL_COUNT];
static bool has_pidfd, prepared;

/* The runtimes that wait until the sandbox has been told of all that the host has changed. */
static int waiters[WAITERS_MAX];
static size_t waiter_count;

static void on_init(__attribute__((unused)) void *context, struct fuse_conn_info *connection)
{
	unsigned wanted = FUSE_CAP_ASYNC_READ | FUSE_CAP_ATOMIC_O_TRUNC | FUSE_CAP_AUTO_INVAL_DATA |
			  FUSE_CAP_READDIRPLUS | FUSE_CAP_PARALLEL_DIROPS | FUSE_CAP_CACHE_SYMLINKS |
			  FUSE_CAP_IOCTL_DIR;

	/* A sandbox that cannot change the real files has no business blocking the host's programs either. */
	if (!view.reviewed && !view.read_only)
		wanted |= FUSE_CAP_POSIX_LOCKS | FUSE_CAP_FLOCK_LOCKS;
	connection->want = wanted & connection->capable;
	connection->max_background = BACKGROUND_REQUESTS_MAX;
}

/* clang-format off */
static const struct fuse_lowlevel_ops operations = {
	.init = on_init,       .lookup = on_lookup,       .forget = on_forget,   .getattr = on_getattr,
	.setattr = on_setattr, .readlink = on_readlink,   .statfs = on_statfs,
	.opendir = on_opendir, .readdirplus = on_readdirplus, .fsyncdir = on_fsyncdir,
	.mknod = on_mknod,     .mkdir = on_mkdir,         .symlink = on_symlink, .link = on_link,
	.unlink = on_unlink,   .rmdir = on_rmdir,         .rename = on_rename,
	.open = on_open,       .create = on_create,       .read = on_read,       .write = on_write,
	.lseek = on_lseek,     .fallocate = on_fallocate, .fsync = on_fsync,
	.flush = on_flush,     .release = on_release,     .ioctl = on_ioctl,
	.getlk = on_getlk,     .setlk = on_setlk,         .flock = on_flock,
};
/* clang-format on */

/* Returns whether the container has ended, or the runtime has given up on it. */
static bool hear_end(void)
{
	struct pollfd *end = &watched[POLL_END];
	char byte;
	int pidfd;

	if (has_pidfd || message_receive(end->fd, &byte, sizeof(byte), &pidfd) <= 0 || pidfd < 0)
		return true;
	close(end->fd);
	end->fd = pidfd;
	has_pidfd = true;
	return false;
}

static bool has_ended(void)
{
	while (poll(&watched[POLL_END], 1, 0) == 1)
		if (hear_end())
			return true;
	return false;
}

/* Whether a file is tracked is read from the repository, which may lie outside the project. */
static int confine(void)
{
	struct strings readable = { 0 }, writable = { 0 };
	const char *working_tree, *git_dir, *common = NULL;
	const struct open_directory top = view.judge.top;

	if (real_find_repository(top, top.path, &working_tree, &git_dir) < 0 ||
	    (git_dir && real_read_pointer(top, path_join(git_dir, "commondir"), "", &common) < 0))
		return -1;
	if (git_dir && !path_below(git_dir, top.path))
		readable = strings_of(common ? common : git_dir, path_join(working_tree, ".git"));

	list_push(view.reviewed || view.read_only ? &readable : &writable, confine_path_of(top.fd));
	if (view.layer >= 0)
		list_push(&writable, confine_path_of(view.layer));
	if (view.state >= 0)
		list_push(&writable, confine_path_of(view.state));
	return confine_files_and_calls(readable, writable);
}

/* The work that a start does not wait for. It is done before the first request that names a file. */
static int prepare(const struct server *server)
{
	struct scan scan = { .gives_up = has_ended };
	void *mark = arena_mark();

	prepared = true;
	watched[POLL_EVENTS].fd = events_begin();
	if (tracked_load(&view.judge.tracked, view.judge.top, view.state) < 0 ||
	    scan_settings(&view.judge, server->config_files) < 0 || confine() < 0)
		return -1;
	if ((view.layer >= 0 && upper_begin() < 0) || scan_project(&view.judge, &scan) < 0 || !scan.complete)
		return -1;
	if (tracked_save(&view.judge.tracked, view.state) < 0)
		return -1;
	(void)tree_scan_remember_masked(&view.judge, scan.guarded, view.state);

	directories_close();
	const int result = directory_open(view.root);
	node_invalidate_content(view.root);
	arena_release(mark);
	return result;
}

static void find_root(const char *below)
{
	const struct strings names = strings_split(below, "/");

	view.root = view.top = node_new(NULL, NULL, (struct identity){ .type = S_IFDIR });
	list_each (name, names)
		view.root = node_new(view.root, *name, view.top->identity);
}

/* Lets any other work run, and returns whether there was little of it. */
static bool stay_awake(int64_t now)
{
	static int64_t contended;

	if (now >= contended && now - contended < CONTENDED_NANOSECONDS)
		return false;
	sched_yield();
	if (clock_now() - now < ATTENTION_NANOSECONDS)
		return true;
	contended = now;
	return false;
}

/* Serves requests until none has come for a while, or other work is due. */
static int serve_requests(const struct server *server, bool stays_awake)
{
	const int64_t start = clock_now();

	for (int64_t now = start, last = start; now >= start && now - start < ATTENTION_NANOSECONDS;
	     now = clock_now()) {
		const int received = request_receive();

		if (received < 0 || (received && !prepared && !request_is_preliminary() && prepare(server) < 0))
			return -1;
		if (received) {
			request_serve();
			requests_retry();
			last = clock_now();
		} else if (!stays_awake || !prepared || replay_is_at_work() || now - last > AWAKE_NANOSECONDS ||
			   !stay_awake(now)) {
			break;
		}
	}
	return 0;
}

static void attend_to_waiters(void)
{
	if (watched[POLL_LISTENER].revents) {
		const int waiter = accept4(watched[POLL_LISTENER].fd, NULL, NULL, SOCK_CLOEXEC);

		if (waiter >= 0 && waiter_count == WAITERS_MAX)
			close(waiter);
		else if (waiter >= 0)
			waiters[waiter_count++] = waiter;
		events_drain();
	}
	while (waiter_count && replay_is_idle())
		close(waiters[--waiter_count]);
}

/* Does the work that is due, and returns the milliseconds for which the loop may sleep. */
static int advance(void)
{
	void *mark = arena_mark();
	int replay = replay_advance();
	const int retry = requests_retry();

	/* A request that was tried again may have asked for more replays. */
	if (retry >= 0)
		replay = replay_advance();

	attend_to_waiters();
	arena_release(mark);
	if (!prepared)
		return PREPARE_AFTER_MILLISECONDS;
	if (!replay_is_idle() && watched[POLL_LISTENER].revents)
		return 0;
	if (retry < 0 && replay < 0 && !warm_has_begun())
		return WARM_AFTER_MILLISECONDS;
	return replay < 0 ? retry : replay;
}

static void warm_when_idle(void)
{
	void *mark = arena_mark();

	warm_begin();
	arena_release(mark);
}

static bool has_several_processors(void)
{
	cpu_set_t ours;

	return sched_getaffinity(0, sizeof(ours), &ours) < 0 || CPU_COUNT(&ours) > 1;
}

int server_run(struct server *server)
{
	struct fuse_args arguments = FUSE_ARGS_INIT(1, ((char *[]){ "agent-runc-view", NULL }));
	const bool stays_awake = has_several_processors();

	view.session = fuse_session_new(&arguments, &operations, sizeof(operations), NULL);
	if (!view.session || fuse_session_mount(view.session, arena_printf("/dev/fd/%d", server->fuse)) < 0)
		return fail("start a FUSE session");
	find_root(server->below);

	const int fds[POLL_COUNT] = { server->fuse, -1, server->replayer, server->listener, server->control };
	for (size_t i = 0; i < POLL_COUNT; i++)
		watched[i] = (struct pollfd){ .fd = fds[i], .events = POLLIN };

	for (;;) {
		const int patience = advance(), ready = poll(watched, POLL_COUNT, patience);

		if (ready < 0 && errno != EINTR)
			return fail_errno("wait for requests");
		if (watched[POLL_END].revents && has_ended())
			return 0;
		if (ready == 0 && !prepared && prepare(server) < 0)
			return -1;
		if (ready == 0 && patience == WARM_AFTER_MILLISECONDS)
			warm_when_idle();
		if (watched[POLL_REPLAYER].revents) {
			if (replay_hear() < 0)
				return fail("the replayer has ended");
			requests_hurry();
		}
		if (watched[POLL_EVENTS].revents) {
			events_drain();
			directories_trim();
		}
		if (watched[POLL_FUSE].revents && serve_requests(server, stays_awake) < 0)
			return -1;
	}
}
