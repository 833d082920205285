/*
 * A jail hides some of the host's own files, such as /etc/shadow, under mounts. The kernel drops such a mount when the
 * host puts another file under its name, so a process outside the jail watches for that and mounts it again. That
 * process holds no standard stream, and ends with the jail.
 */
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <sys/stat.h>

#include "container/launch.h"
#include "linux/labels.h"
#include "linux/mount/masks.h"
#include "linux/mount/root_path.h"
#include "sandbox/features.h"
#include "util/child.h"
#include "util/cleanup.h"
#include "util/clock.h"
#include "util/fail.h"
#include "util/path.h"
#include "util/program.h"

struct watcher {
	const struct launch *launch;
	struct strings paths;
};

static int timer = -1;

static void mask_again(int root, const char *path, const char *label)
{
	cleanup_fd int target = root_path_open(root, path, O_PATH | O_NOFOLLOW);
	struct statx status;

	if (target >= 0 && statx(target, "", AT_EMPTY_PATH, STATX_TYPE, &status) == 0 &&
	    !(status.stx_attributes & STATX_ATTR_MOUNT_ROOT))
		(void)masks_hide(root, strings_of(path), label);
}

/* This runs in a child, since a process that stayed in the jail's namespace would keep its mounts busy. */
static int mask_all_again(void *context)
{
	const struct watcher *watcher = context;
	const struct oci_config *config = watcher->launch->config;

	if (setns(watcher->launch->pidfd, geteuid() == 0 ? CLONE_NEWNS : CLONE_NEWNS | CLONE_NEWUSER) < 0)
		return fail_errno("enter the jail");

	const int root = open("/", O_PATH | O_CLOEXEC);
	const int mirror = config->sandbox.mirror ? root_path_open_plain(root, config->sandbox.mirror, O_PATH) : -1;
	list_each (path, watcher->paths) {
		if (mirror >= 0)
			mask_again(mirror, *path, labels_for_mounts(config));
		mask_again(root, *path, labels_for_mounts(config));
	}
	return 0;
}

/* Reads the events, and tells whether a file may have come under one of these names. */
static bool has_news(int inotify, struct strings sorted_names)
{
	_Alignas(struct inotify_event) char events[1 << 16];
	const ssize_t size = read(inotify, events, sizeof(events));

	for (const char *at = events; at < events + size;) {
		const struct inotify_event *event = (const void *)at;

		if (event->mask & IN_Q_OVERFLOW || (event->len && strings_sorted_contain(sorted_names, event->name)))
			return true;
		at += sizeof(*event) + event->len;
	}
	return false;
}

static void watch_until_end(struct watcher *watcher, int inotify)
{
	struct pollfd events[] = { { watcher->launch->pidfd, POLLIN, 0 }, { inotify, POLLIN, 0 } };
	struct strings names = { 0 };

	list_each (path, watcher->paths)
		list_push(&names, path_name(*path));
	strings_sort_unique(&names);

	for (bool due = true; !events[0].revents; due = events[1].revents && has_news(inotify, names)) {
		if (due)
			(void)child_call("the process that masks files again", mask_all_again, watcher);
		if (TEMP_FAILURE_RETRY(poll(events, array_count(events), -1)) < 0)
			break;
	}
}

static int start_watcher(struct launch *launch)
{
	struct watcher watcher = { .launch = launch };
	struct stat status;

	close_fd(&timer);
	list_each (path, launch->config->linux.masked_paths)
		if (!path_below(*path, "/proc") && !path_below(*path, "/sys") &&
		    (lstat(*path, &status) < 0 || !S_ISDIR(status.st_mode)))
			list_push(&watcher.paths, *path);
	if (!watcher.paths.count)
		return 0;

	cleanup_fd int inotify = inotify_init1(IN_CLOEXEC);
	if (inotify < 0)
		return fail_errno("watch the masked files (see the sysctl fs.inotify.max_user_instances)");
	/* A directory that is gone, or closed to us, is so to the jail too. */
	list_each (path, watcher.paths)
		if (inotify_add_watch(inotify, path_parent(*path), IN_CREATE | IN_MOVED_TO) < 0 && errno != ENOENT &&
		    errno != EACCES)
			return fail_errno("watch %s (see the sysctl fs.inotify.max_user_watches)", *path);

	const int kept[] = { launch->pidfd, inotify };
	const pid_t child = fork();
	if (child != 0)
		return child < 0 ? fail_errno("start the process that watches the masked files") : 0;
	if (program_detach(kept, array_count(kept)) == 0)
		watch_until_end(&watcher, inotify);
	_exit(EXIT_SUCCESS);
}

/* In the foreground the watcher starts late, so that a short command does not pay for it. It catches up then. */
static int schedule_watcher(struct launch *launch)
{
	const struct timespec delay = { .tv_nsec = 50L * 1000 * 1000 };

	if (!launch->config->sandbox.masks_host_files)
		return 0;
	if (launch->options->detach)
		return start_watcher(launch);

	timer = clock_timer(CLOCK_MONOTONIC, delay, (struct timespec){ 0 });
	if (timer < 0)
		return fail_errno("set a timer");
	launch_watch(launch, &timer, start_watcher);
	return 0;
}

const struct feature host_masks_feature = {
	.launch[STAGE_PUBLISHED] = schedule_watcher,
};
