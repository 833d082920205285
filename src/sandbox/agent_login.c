#include "sandbox/agent_login.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/inotify.h>

#include "container/launch.h"
#include "container/status.h"
#include "sandbox/agent_settings.h"
#include "util/arena.h"
#include "util/child.h"
#include "util/cleanup.h"
#include "util/clock.h"
#include "util/lock.h"
#include "util/path.h"
#include "util/program.h"
#include "util/text.h"
#include "util/untrusted.h"

/* A directory in the project's store that no sandbox sees. It has the login as it was after the last exchange. */
#define LAST_SYNCED "@login"

enum {
	FILE_SIZE_MAX = 4 << 20,
	PAUSE_MS = 20, /* bounds the work that a sandbox can cause by changing files */
};

/* One part of a login, in one place. */
struct version {
	struct bytes content; /* empty if there is none */
	int64_t changed;
};

const char *agent_login_name(const char *path)
{
	return strings_join(strings_split(path, "/"), "%");
}

static int read_version(int top, const char *path, struct version *version)
{
	struct stat status;

	*version = (struct version){ bytes_from(""), 0 };

	int found = untrusted_read(top, path, FILE_SIZE_MAX, &version->content);
	if (found > 0 && fstatat(top, path, &status, AT_SYMLINK_NOFOLLOW) == 0)
		version->changed = clock_nanoseconds(status.st_ctim);
	return found;
}

/* Fails for a file that is being written, or that the sandbox has damaged. */
static int read_own(int store, const struct oci_login *login, struct version *own)
{
	int found = read_version(store, login->path, own);

	if (found <= 0)
		return found;
	if (!own->content.size)
		return fail("%s is empty", login->path);
	return login->keys.count ? seed_settings_pick(login->keys, &own->content) : 0;
}

static int write_version(int directory, const char *name, struct bytes content)
{
	if (content.size)
		return file_replace(directory, name, content.data, content.size, 0600);
	return unlinkat(directory, name, 0) < 0 && errno != ENOENT ? fail_errno("remove %s", name) : 0;
}

static int write_own(int store, const struct oci_login *login, struct bytes content)
{
	struct version old;

	cleanup_fd int parent = untrusted_open_parent(store, login->path);
	if (parent < 0)
		return -1;
	if (login->keys.count && (read_version(store, login->path, &old) < 0 ||
				  seed_settings_replace(login->keys, old.content, &content) < 0))
		return fail_within("%s", login->path);
	return write_version(parent, path_name(login->path), content);
}

static bool differ(const struct version *first, const struct version *second)
{
	return first->content.size != second->content.size ||
	       memcmp(first->content.data, second->content.data, first->content.size) != 0;
}

/* Of two logins that have both changed since the last exchange, the later one wins. */
static int sync_part(int store, int synced, int shared, const struct oci_login *login)
{
	const char *name = agent_login_name(login->path);
	struct version own, base, theirs;

	if (read_version(synced, name, &base) < 0 || read_version(shared, name, &theirs) < 0)
		return -1;

	bool own_changed = read_own(store, login, &own) == 0 && differ(&own, &base);
	bool shared_changed = differ(&theirs, &base);
	if (own_changed && (!shared_changed || own.changed > theirs.changed)) {
		if (write_version(shared, name, own.content) < 0)
			return -1;
		return write_version(synced, name, own.content);
	}
	if (!shared_changed)
		return 0;
	if (write_own(store, login, theirs.content) < 0)
		return -1;
	return write_version(synced, name, theirs.content);
}

int agent_login_sync(const struct oci_agent *agent)
{
	int result = 0;

	if (!agent->logins.count)
		return 0;

	cleanup_fd int store = open(agent->store, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (store < 0)
		return errno == ENOENT ? 0 : fail_errno("open %s", agent->store);

	cleanup_fd int synced = dir_open_private(path_join(agent->store, LAST_SYNCED));
	cleanup_fd int shared = lock_directory(agent->shared_login);
	if (synced < 0 || shared < 0)
		return -1;
	list_each (login, agent->logins)
		if (sync_part(store, synced, shared, login) < 0)
			result = fail_within("share the agent's login");
	return result;
}

int agent_login_import(const struct oci_agent *agent)
{
	struct version former;

	if (access(agent->shared_login, F_OK) == 0)
		return 0;

	const char *draft = arena_printf("%s.new", agent->shared_login);
	cleanup_fd int store = open(agent->former_store, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (store < 0 && errno != ENOENT)
		return fail_errno("open %s", agent->former_store);

	cleanup_fd int shared = dir_open_private(draft);
	if (shared < 0)
		return -1;
	list_each (login, agent->logins)
		if (store >= 0 && read_own(store, login, &former) == 0 &&
		    write_version(shared, agent_login_name(login->path), former.content) < 0)
			return -1;
	return rename(draft, agent->shared_login) < 0 ? fail_errno("create %s", agent->shared_login) : 0;
}

int agent_login_drop_copy(const struct oci_agent *agent, const char *copy)
{
	struct version own;

	cleanup_fd int store = dir_open_private(copy);
	if (store < 0)
		return -1;
	list_each (login, agent->logins)
		if (read_own(store, login, &own) == 0 && own.content.size &&
		    write_own(store, login, bytes_from("")) < 0)
			return -1;
	return 0;
}

struct watch {
	const struct oci_agent *agent;
	int ended, changes;
};

static int watch_directory(int changes, const char *path)
{
	const uint32_t mask = IN_CLOSE_WRITE | IN_MOVE | IN_DELETE | IN_ONLYDIR | IN_DONT_FOLLOW;

	return inotify_add_watch(changes, path, mask) < 0 ? fail_errno("watch %s", path) : 0;
}

static _Noreturn void keep_in_step(const struct watch *watch)
{
	struct pollfd events[] = { { watch->ended, POLLIN, 0 }, { watch->changes, POLLIN, 0 } };
	char ignored[16384];

	do {
		void *mark = arena_mark();

		(void)!read(watch->changes, ignored, sizeof(ignored));
		(void)agent_login_sync(watch->agent);
		arena_release(mark);
		poll(events, 1, PAUSE_MS);
	} while (poll(events, array_count(events), -1) > 0 && !events[0].revents);
	_exit(EXIT_SUCCESS);
}

/* Runs in a child, which forks the watcher and exits, so that the runtime need not reap the watcher. */
static int fork_watcher(void *context)
{
	const struct watch *watch = context;
	pid_t pid = fork();

	if (pid != 0)
		return pid < 0 ? fail_errno("fork") : 0;
	if (program_detach((int[]){ watch->ended, watch->changes }, 2) < 0)
		_exit(EXIT_FAILURE);
	keep_in_step(watch);
}

static int start_watcher(const struct oci_agent *agent, int ended)
{
	cleanup_fd int changes = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);

	if (changes < 0)
		return fail_errno("start inotify (see the sysctl fs.inotify.max_user_instances)");
	if (watch_directory(changes, agent->shared_login) < 0)
		return -1;
	list_each (login, agent->logins)
		if (watch_directory(changes, path_parent(path_join(agent->store, login->path))) < 0)
			return -1;
	return child_call("the login's watcher", fork_watcher, &(struct watch){ agent, ended, changes });
}

int agent_login_watch(struct launch *launch)
{
	const struct oci_agent *agent = &launch->config->sandbox.agent;

	if (!agent->logins.count)
		return 0;

	cleanup_fd int ended = status_open_init(launch->container);
	if (ended < 0 || start_watcher(agent, ended) < 0)
		warning("the agent's login is shared only at the start and the end: %s", fail_message());
	return 0;
}
