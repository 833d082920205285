#include "linux/id_map.h"

#include <sched.h>
#include <signal.h>
#include <sys/wait.h>

#include "linux/procfs.h"
#include "util/program.h"

/* The kernel reserves this inode number for the initial user namespace. */
#define INITIAL_USER_NAMESPACE 0xEFFFFFFDU

bool id_map_in_user_namespace(void)
{
	struct stat status;

	return fstatat(procfs(), "self/ns/user", &status, 0) == 0 && status.st_ino != INITIAL_USER_NAMESPACE;
}

bool id_map_to_host(struct oci_id_map map, uint32_t id, uint32_t *host_id)
{
	*host_id = id;
	list_each (range, map)
		if (id >= range->container_id && id - range->container_id < range->size) {
			*host_id = range->host_id + (id - range->container_id);
			return true;
		}
	return map.count == 0;
}

static const char *map_text(struct oci_id_map map)
{
	struct strings lines = { 0 };

	list_each (range, map)
		list_push(&lines, arena_printf("%u %u %u", range->container_id, range->host_id, range->size));
	return strings_join(lines, "\n");
}

/* The kernel lets an ordinary user write only a map of that user's own id. */
static bool maps_only(struct oci_id_map map, uint32_t own_id)
{
	return map.count == 1 && map.items[0].size == 1 && map.items[0].host_id == own_id;
}

/* `kind` is "uid" or "gid". */
static int write_map(pid_t pid, const char *kind, struct oci_id_map map, uint32_t own_id)
{
	if (geteuid() == 0 || maps_only(map, own_id))
		return procfs_write(arena_printf("%d/%s_map", pid, kind), map_text(map));

	const char *helper = arena_printf("new%smap", kind);
	struct program program = {
		.path = helper,
		.args = strings_split(arena_printf("%s %d %s", helper, pid, map_text(map)), " \n"),
	};
	return program_run(&program, NULL);
}

int id_map_write(pid_t pid, struct oci_id_map uids, struct oci_id_map gids)
{
	/* The kernel accepts an unprivileged gid map only with setgroups denied, since dropping a group can gain
	 * access. */
	bool must_keep_groups = geteuid() != 0 && maps_only(gids, getegid());

	if ((must_keep_groups && procfs_write(arena_printf("%d/setgroups", pid), "deny") < 0) ||
	    write_map(pid, "uid", uids, geteuid()) < 0 || write_map(pid, "gid", gids, getegid()) < 0)
		return fail_within("map the ids of a user namespace");
	return 0;
}

static int exit_at_once(void *unused)
{
	(void)unused;
	return 0;
}

int id_map_namespace(struct oci_id_map uids, struct oci_id_map gids)
{
	enum {
		STACK_SIZE = 16384
	};
	_Alignas(max_align_t) char stack[STACK_SIZE];

	/* A zombie keeps its user namespace, so the child can exit at once and can never be left running. */
	pid_t pid = clone(exit_at_once, stack + sizeof(stack), CLONE_NEWUSER | CLONE_VM | CLONE_VFORK | SIGCHLD, NULL);
	if (pid < 0)
		return fail_errno("create a user namespace for an id-mapped mount");

	int fd = -1;
	if (id_map_write(pid, uids, gids) == 0)
		fd = procfs_open_link(pid, "ns/user", O_RDONLY);
	waitpid(pid, NULL, 0);
	return fd;
}

static void add_range(struct oci_id_map *map, uint64_t on_disk, uint64_t seen, uint64_t size)
{
	if (size)
		list_push(map, (struct oci_id_mapping){ (uint32_t)on_disk, (uint32_t)seen, (uint32_t)size });
}

struct oci_id_map id_map_swapping(uint32_t a, uint32_t b)
{
	uint64_t low = a < b ? a : b, high = a < b ? b : a;
	struct oci_id_map map = { 0 };

	if (a == b) {
		add_range(&map, 0, 0, UINT32_MAX);
		return map;
	}
	add_range(&map, 0, 0, low);
	add_range(&map, low, high, 1);
	add_range(&map, low + 1, low + 1, high - low - 1);
	add_range(&map, high, low, 1);
	add_range(&map, high + 1, high + 1, UINT32_MAX - high - 1);
	return map;
}

int id_map_enter_own_namespace(int flags)
{
	const char *uids = arena_printf("%u %u 1", geteuid(), geteuid());
	const char *gids = arena_printf("%u %u 1", getegid(), getegid());

	if (unshare(CLONE_NEWUSER | flags) < 0)
		return 0;
	if (procfs_write("self/setgroups", "deny") < 0 || procfs_write("self/uid_map", uids) < 0 ||
	    procfs_write("self/gid_map", gids) < 0)
		return -1;
	return 1;
}
