#include "sandbox/project/sentry.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <sys/wait.h>

#include "guard/baseline.h"
#include "guard/plain.h"
#include "linux/labels.h"
#include "linux/mount/call.h"
#include "linux/mount/masks.h"
#include "linux/mount/root_path.h"
#include "sandbox/project/guarding.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/path.h"
#include "util/program.h"
#include "util/random.h"
#include "util/text.h"

enum cover {
	HIDDEN,
	READ_ONLY,
	LINKED_TO_COPY,
};

struct post {
	const char *on_host, *inside;
	enum cover cover;
};
struct posts LIST(struct post);

/* The file itself, and the copies that an editor makes beside it. */
static const char *const editors_suffixes[] = { "", "~", ".swp" };

static void add_posts(struct posts *posts, const struct oci_guards *guards, const char *path, enum cover cover)
{
	list_each (view, guards->views) {
		const char *rest = path_below(path, view->value);

		if (!text_empty(rest))
			list_push(posts, (struct post){ path, path_join(view->key, rest), cover });
	}
}

/* Of two posts for one path, the first holds. */
static struct posts posts_of(const struct oci_config *config)
{
	const struct oci_guards *guards = &config->sandbox.guards;
	struct posts posts = { 0 };

	list_each (path, guards->masked)
		array_each (suffix, editors_suffixes)
			add_posts(&posts, guards, arena_printf("%s%s", *path, *suffix), HIDDEN);
	list_each (file, guards->git_configs)
		add_posts(&posts, guards, file->key, LINKED_TO_COPY);
	list_each (path, guards->read_only)
		add_posts(&posts, guards, *path, READ_ONLY);

	/* The jail's masks lie on the host's own files, such as /etc/shadow and sockets. */
	if (config->sandbox.masks_host_files)
		list_each (path, config->linux.masked_paths)
			if (!path_below(*path, "/proc") && !path_below(*path, "/sys") && plain_type(*path) != S_IFDIR)
				list_push(&posts, (struct post){ *path, *path, HIDDEN });
	return posts;
}

/* What mounting a guard takes, once inside the container's mount namespace. */
struct site {
	int root;
	int copies; /* as the host has them, since the container's mount may be read-only */
	const char *label;
};

/* The sandbox can swap the link for another file, but that too would cover the real one. */
static int link_to_copy(const struct site *site, int target, const char *on_host)
{
	const char *copy = baseline_copy_name(on_host), *name = arena_printf("%s.%s", copy, random_name());

	if (symlinkat(path_join(GUARD_COPIES, copy), site->copies, name) < 0)
		return -1;

	cleanup_fd int link = root_path_open_plain(site->root, path_join(GUARD_COPIES, name), O_PATH | O_NOFOLLOW);
	return link < 0 ? -1 : mount_bind_read_only(link, target);
}

static void renew(const struct site *site, const struct post *post)
{
	struct statx status;

	cleanup_fd int target = root_path_open(site->root, post->inside, O_PATH | O_NOFOLLOW);
	if (target < 0 || statx(target, "", AT_EMPTY_PATH, STATX_TYPE, &status) < 0 ||
	    status.stx_attributes & STATX_ATTR_MOUNT_ROOT)
		return;

	/* A git configuration that cannot get its copy back is hidden, since it may hold logins. */
	if (post->cover == READ_ONLY)
		(void)mount_bind_read_only(target, target);
	else if (post->cover == HIDDEN || link_to_copy(site, target, post->on_host) < 0)
		(void)masks_hide(site->root, strings_of(post->inside), site->label);
}

static int renew_inside(const struct launch *launch, struct posts posts)
{
	const char *copies = guarding_copies(launch->container), *mirror_path = launch->config->sandbox.mirror;
	struct site own = { .copies = copies ? open(copies, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1 };

	if (setns(launch->pidfd, geteuid() == 0 ? CLONE_NEWNS : CLONE_NEWNS | CLONE_NEWUSER) < 0)
		return -1;
	own.root = open("/", O_PATH | O_CLOEXEC);
	own.label = labels_for_mounts(launch->config);

	struct site mirror = own;
	mirror.root = mirror_path ? root_path_open_plain(own.root, mirror_path, O_PATH) : -1;
	list_each (post, posts) {
		if (mirror.root >= 0)
			renew(&mirror, post);
		renew(&own, post);
	}
	return 0;
}

/* In a child, since whoever stayed in the container's namespace would keep its mounts busy. */
static void renew_all(const struct launch *launch, struct posts posts)
{
	pid_t child = fork();

	if (child == 0)
		_exit(renew_inside(launch, posts) < 0 ? EXIT_FAILURE : EXIT_SUCCESS);
	if (child > 0)
		TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
}

/* Takes what has happened, and tells whether a file may have come under one of these names. */
static bool has_news(int watch, struct strings sorted_names)
{
	_Alignas(struct inotify_event) char events[1 << 16];
	ssize_t size = read(watch, events, sizeof(events));

	for (const char *at = events; at < events + size;) {
		const struct inotify_event *event = (const void *)at;

		if (event->mask & IN_Q_OVERFLOW || (event->len && strings_sorted_contain(sorted_names, event->name)))
			return true;
		at += sizeof(*event) + event->len;
	}
	return false;
}

static void stand_guard(const struct launch *launch, struct posts posts, int watch)
{
	struct pollfd events[] = { { launch->pidfd, POLLIN, 0 }, { watch, POLLIN, 0 } };
	struct strings names = { 0 };

	list_each (post, posts)
		list_push(&names, path_name(post->on_host));
	strings_sort_unique(&names);

	renew_all(launch, posts);
	while (TEMP_FAILURE_RETRY(poll(events, array_count(events), -1)) > 0 && !events[0].revents)
		if (has_news(watch, names))
			renew_all(launch, posts);
}

static int watch_parents(struct posts posts)
{
	cleanup_fd int watch = inotify_init1(IN_CLOEXEC);
	if (watch < 0)
		return fail_errno("watch the guarded files (see the sysctl fs.inotify.max_user_instances)");

	/* A directory that has gone, or is closed to us, is so to the sandbox too. */
	list_each (post, posts)
		if (inotify_add_watch(watch, path_parent(post->on_host), IN_CREATE | IN_MOVED_TO) < 0 &&
		    errno != ENOENT && errno != EACCES)
			return fail_errno("watch %s (see the sysctl fs.inotify.max_user_watches)", post->on_host);
	return take_fd(&watch);
}

int sentry_start(const struct launch *launch)
{
	const struct posts posts = posts_of(launch->config);

	if (!posts.count || !(launch->namespaces.created & CLONE_NEWNS))
		return 0;

	cleanup_fd int watch = watch_parents(posts);
	if (watch < 0)
		return -1;

	const int kept[] = { launch->pidfd, watch };
	pid_t child = fork();
	if (child != 0)
		return child < 0 ? fail_errno("start the process that watches the guarded files") : 0;
	if (program_detach(kept, array_count(kept)) == 0)
		stand_guard(launch, posts, watch);
	_exit(EXIT_SUCCESS);
}
