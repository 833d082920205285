/* The guest's first process: it sets the machine up, starts the command, and relays until that has ended. */
#include "vm/guest.h"

#include <signal.h>
#include <sys/inotify.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "container/channel.h"
#include "util/program.h"
#include "vm/vm.h"

#define LINK_DEVICE "/dev/vport0p1"

enum {
	GRACE_MS = 1000
};

struct guest {
	struct vm_order order;
	struct link link;
	struct forwarders forwarders;
	struct guest_job job;
	int children; /* a signalfd that becomes readable when a child has ended */
	opt_i32 code;
	int last_signal; /* the last signal that the supervisor sent for the command */
};

/* The port appears some time after its driver has loaded. */
static int open_link(struct link *link)
{
	_Alignas(struct inotify_event) char events[4096];
	int port;

	cleanup_fd int watch = inotify_init1(IN_CLOEXEC);
	if (inotify_add_watch(watch, "/dev", IN_CREATE) < 0)
		return fail_errno("watch /dev");
	while ((port = open(LINK_DEVICE, O_RDWR | O_CLOEXEC)) < 0)
		if ((errno != ENOENT && errno != ENXIO) || read(watch, events, sizeof(events)) < 0)
			return fail_errno("open " LINK_DEVICE);
	link_open(link, port);
	return 0;
}

static int catch_children(struct guest *guest)
{
	sigset_t held;

	sigemptyset(&held);
	sigaddset(&held, SIGCHLD);
	sigaddset(&held, SIGPIPE);
	sigprocmask(SIG_SETMASK, &held, NULL);
	guest->children = signalfd(-1, &held, SFD_CLOEXEC);
	return guest->children < 0 ? fail_errno("catch signals") : 0;
}

static int start(struct guest *guest)
{
	cleanup_fd int program = open(VM_GUEST_INIT, O_PATH | O_CLOEXEC);
	struct link_message message;

	umask(0);
	if (dir_create("/dev", 0755) < 0 || mount("devtmpfs", "/dev", "devtmpfs", 0, NULL) < 0)
		return fail_errno("mount /dev");
	if (guest_load_modules() < 0 || guest_enter_system(&guest->order) < 0 ||
	    guest_start_network(&guest->order, &guest->forwarders) < 0 || open_link(&guest->link) < 0 ||
	    catch_children(guest) < 0)
		return -1;

	link_send(&guest->link, LINK_READY, 0, NULL, 0);
	if (link_receive(&guest->link, &message) < 0)
		return -1;

	/* The hardware clock has only whole seconds, and make compares the host's file times with ours. */
	clock_settime(CLOCK_REALTIME, &message.start.now);
	return guest_start_job(&guest->job, &guest->order, &message.start, &guest->link, program);
}

/* Reaps the children that have ended, and returns whether any child is left. */
static bool reap(struct guest *guest)
{
	struct signalfd_siginfo info;
	pid_t pid;
	int status;

	if (poll(&(struct pollfd){ guest->children, POLLIN, 0 }, 1, 0) == 1 &&
	    read(guest->children, &info, sizeof(info)) < 0)
		return false;
	while ((pid = waitpid(-1, &status, WNOHANG)) > 0)
		if (pid == guest->job.init)
			guest->code = (opt_i32){ program_exit_code(status), true };
	return pid == 0;
}

static void handle_init_message(struct guest *guest)
{
	struct channel_message message;

	if (channel_receive(guest->job.channel, &message) == 0 && message.word == CHANNEL_SUSPENDED)
		link_send(&guest->link, LINK_SUSPENDED, 0, NULL, 0);
	else
		close_fd(&guest->job.channel);
}

static void handle_message(struct guest *guest, const struct link_message *message)
{
	if (message->word == LINK_RESIZE)
		ioctl(guest->job.terminal, TIOCSWINSZ, &message->size);
	if (message->word != LINK_SIGNAL)
		return;

	int signal = (int)message->value;
	guest->last_signal = signal;
	if (!guest->code.set)
		kill(guest->job.init, signal);
	else if (signal == SIGTERM || signal == SIGINT || signal == SIGHUP)
		guest->code.value = 128 + signal;
}

/*
 * The timeout for poll. Output waits for its reader without limit, unless a signal from outside has ended the command.
 */
static int timeout_ms(const struct guest *guest)
{
	bool signalled = guest->last_signal && guest->code.value == 128 + guest->last_signal;

	return signalled ? GRACE_MS : -1;
}

static int relay(struct guest *guest)
{
	enum {
		CHILDREN,
		INIT,
		LINK,
		FORWARDERS = LINK + LINK_POLL_COUNT
	};
	const struct forwarders forwarders = guest->forwarders;
	struct pollfd *events = arena_alloc((FORWARDERS + forwarders.count) * sizeof(*events));
	struct link_message message;

	events[CHILDREN] = (struct pollfd){ guest->children, POLLIN, 0 };
	for (size_t i = 0; i < forwarders.count; i++)
		events[FORWARDERS + i] = (struct pollfd){ forwarders.items[i].listener, POLLIN, 0 };

	while (!guest->code.set || !link_is_drained(&guest->link)) {
		events[INIT] = (struct pollfd){ guest->job.channel, POLLIN, 0 };
		link_watch(&guest->link, &events[LINK]);

		int ready = poll(events, FORWARDERS + forwarders.count, timeout_ms(guest));
		if (ready <= 0)
			return ready < 0 ? fail_errno("wait for the command") : 0;

		if (events[CHILDREN].revents)
			reap(guest);
		if (events[INIT].revents)
			handle_init_message(guest);
		for (size_t i = 0; i < forwarders.count; i++)
			if (events[FORWARDERS + i].revents)
				guest_forward(&forwarders.items[i]);
		if (link_relay(&guest->link, &events[LINK], &message) < 0)
			return -1;
		handle_message(guest, &message);
	}
	return 0;
}

/* Waits for data that is still inside the guest: the last bytes for a forwarded port, and writes through a mapping. */
static void flush(struct guest *guest)
{
	list_each (forwarder, guest->forwarders)
		guest_forward(forwarder);
	while (reap(guest) && poll(&(struct pollfd){ guest->children, POLLIN, 0 }, 1, GRACE_MS) == 1)
		continue;

	if (guest->order.keeps_disk) {
		sync();
		return;
	}
	list_each (path, guest->order.live) {
		cleanup_fd int live = open(*path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

		if (syncfs(live) == 0)
			return;
	}
}

static int run(struct guest *guest)
{
	struct link_message ignored;

	if (start(guest) < 0 || relay(guest) < 0)
		return -1;
	flush(guest);

	/* The supervisor ends QEMU on this message. If the guest stopped itself, the message might be lost. */
	link_send(&guest->link, LINK_EXITED, (uint32_t)guest->code.value, NULL, 0);
	while (link_receive(&guest->link, &ignored) == 0)
		continue;
	return -1;
}

int vm_guest_main(int argc, char **argv)
{
	if (getpid() != 1)
		return fail(VM_GUEST_INIT " is started by a guest's kernel");

	if (streq(argv[argc - 1], VM_PROBE_WORD))
		dprintf(STDOUT_FILENO, VM_PROBE_ANSWER "\n");
	else if (run(arena_new(struct guest)) < 0)
		dprintf(STDOUT_FILENO, "\n" PACKAGE_NAME ": %s\n", text_printable(fail_message()));
	tcdrain(STDOUT_FILENO);
	reboot(RB_AUTOBOOT);
	return fail_errno("stop the guest");
}
