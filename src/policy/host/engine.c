#include "policy/host/engine.h"

#include <fnmatch.h>
#include <grp.h>
#include <stdio.h>

#include "linux/mount/options.h"
#include "linux/passwd.h"
#include "util/look.h"

#define HEX8 "[0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f]"
#define ID HEX8 HEX8 HEX8 HEX8 HEX8 HEX8 HEX8 HEX8

#define PODMAN_BUNDLE "*-containers/" ID "/userdata"
#define CONTAINERD_BUNDLE "io.containerd.runtime.*/*/*"

/* What an engine keeps below one of its directories. The first pattern that matches decides. */
struct layout {
	const char *pattern;
	enum bind_origin origin;
};

/* clang-format off */
/* Below a data root or a run root. The container ids here may be those of other members of a pod. */
static const struct layout in_root[] = {
	{ PODMAN_BUNDLE "/subpath*",     BIND_VOLUME },      /* Podman 5 */
	{ PODMAN_BUNDLE "/*",            BIND_ENGINE_FILE }, /* Podman, CRI-O */
	{ "containers/" ID "/*",         BIND_ENGINE_FILE }, /* Docker */
	{ "containers/*/" ID "/*",       BIND_ENGINE_FILE }, /* nerdctl */
	{ "etchosts/*/" ID "/hosts",     BIND_ENGINE_FILE },
	{ "volumes/*/_data",             BIND_VOLUME },      /* Podman, Docker */
	{ "volumes/*/*/_data",           BIND_VOLUME },      /* nerdctl */
};

/* Below the kubelet's directory for the pod. */
static const struct layout in_pod[] = {
	{ "etc-hosts",                   BIND_ENGINE_FILE },
	{ "containers/*/*",              BIND_ENGINE_FILE },
	{ "*",                           BIND_VOLUME },
};

/* Below buildah's bundle, where it mounts each volume of a build again. */
static const struct layout in_build[] = {
	{ "mnt",                         BIND_VOLUME },
	{ "*",                           BIND_ENGINE_FILE },
};
/* clang-format on */

/* What the bundle tells of the engine. */
struct engine {
	struct strings roots;        /* real paths, each with the layout `in_root` */
	const char *build;           /* buildah's bundle, or NULL */
	const char *id, *sandbox_id; /* the random ids of the container and of its pod, or NULL */
	const char *pod_uid;         /* the kubelet's name for the pod, or NULL */
	const char *cgroup;
};

/* If the last names of `path` match `pattern`, the directory above them. Else NULL. */
static const char *directory_above(const char *path, const char *pattern)
{
	for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/'))
		if (fnmatch(pattern, slash + 1, FNM_PATHNAME) == 0)
			return path_clean(arena_copy(path, (size_t)(slash - path)));
	return NULL;
}

bool engine_is_podman(const char *bundle)
{
	return directory_above(bundle, PODMAN_BUNDLE) != NULL;
}

const char *engine_socket(const struct oci_config *config, const char *bundle)
{
	/* CRI-O's bundles look like Podman's, and those of a kubelet that uses Docker look like Docker's. */
	if (strstr(config->linux.cgroups_path ?: "", "kubepods") ||
	    json_map_get(config->annotations, "io.kubernetes.pod.uid"))
		return NULL;
	if (engine_is_podman(bundle))
		return "/run/podman/podman.sock";
	return directory_above(bundle, "io.containerd.runtime.*/moby/" ID) ? DOCKER_SOCKET : NULL;
}

static bool group_lists(gid_t gid, const char *name)
{
	FILE *file = fopen("/etc/group", "re");
	bool listed = false;

	if (!file)
		return false;
	for (const struct group *group = fgetgrent(file); group && !listed; group = fgetgrent(file))
		listed =
			group->gr_gid == gid && strings_contain(strings_from((const char *const *)group->gr_mem), name);
	fclose(file);
	return listed;
}

bool engine_admits(const char *socket, uid_t user)
{
	struct passwd_users users;
	struct stat status;

	if (stat(socket, &status) < 0 || !S_ISSOCK(status.st_mode) || passwd_host_users(&users) < 0)
		return false;
	if (status.st_uid == user)
		return true;
	list_each (entry, users)
		if (entry->uid == user)
			return (status.st_mode & S_IWGRP) && group_lists(status.st_gid, entry->name);
	return false;
}

static const char *if_random_id(const char *text)
{
	return text && fnmatch(ID, text, 0) == 0 ? text : NULL;
}

/* The sources of binds are compared by their real paths, and /var/run or /home may be a link. */
static int add_real_root(struct engine *engine, const char *directory)
{
	struct host_path root;

	if (!directory)
		return 0;
	if (host_path_inspect(directory, &root) < 0)
		return -1;
	list_push(&engine->roots, root.real);
	return 0;
}

/* The roots that hold the bundle, the container's root file system, and the files that carry the container's id. */
static int find_roots(struct engine *engine, const char *bundle, const char *rootfs, struct engine_binds binds)
{
	static const char *const rootfs_layouts[] = { "*/" ID "/merged", "vfs/dir/" ID, "btrfs/subvolumes/" ID,
						      "zfs/graph/" ID, "rootfs/*/" ID };
	const char *own_layouts[] = { arena_printf("*-containers/%s/userdata/*", engine->id),
				      arena_printf("containers/%s/*", engine->id),
				      arena_printf("containers/*/%s/*", engine->id) };

	if (add_real_root(engine, directory_above(bundle, PODMAN_BUNDLE)) < 0)
		return -1;
	array_each (layout, rootfs_layouts)
		if (add_real_root(engine, directory_above(rootfs, *layout)) < 0)
			return -1;

	list_each (bind, binds) {
		array_each (layout, own_layouts) {
			const char *root = directory_above(bind->source.real, *layout);

			if (root)
				list_push(&engine->roots, root);
		}
	}
	strings_sort_unique(&engine->roots);
	return 0;
}

static int identify(struct engine *engine, const struct oci_config *config, const char *bundle,
		    struct engine_binds binds)
{
	const char *rootfs = config->root->path;

	*engine = (struct engine){ .cgroup = config->linux.cgroups_path ?: "" };

	/* An image can set annotations under Podman, but not under CRI-O or containerd. */
	if (engine_is_podman(bundle)) {
		engine->id = path_name(path_parent(bundle));
		if (fnmatch(arena_printf("*crio[-:]%s", engine->id), engine->cgroup, 0) == 0)
			engine->pod_uid = json_map_get(config->annotations, "io.kubernetes.pod.uid");
	} else if (directory_above(bundle, CONTAINERD_BUNDLE)) {
		engine->pod_uid = json_map_get(config->annotations, "io.kubernetes.cri.sandbox-uid");
		engine->sandbox_id = if_random_id(json_map_get(config->annotations, "io.kubernetes.cri.sandbox-id"));
		engine->id = if_random_id(path_name(bundle));
	} else if (directory_above(bundle, "buildah[0-9]*") && streq(rootfs, path_join(bundle, "mnt/rootfs"))) {
		return look_real(bundle, &engine->build);
	}
	return engine->id ? find_roots(engine, bundle, rootfs, binds) : 0;
}

static enum bind_origin origin_below(const char *source, const char *directory, const struct layout *layouts,
				     size_t count)
{
	const char *rest = directory ? path_below(source, directory) : NULL;

	for (size_t i = 0; i < count && !text_empty(rest); i++)
		if (fnmatch(layouts[i].pattern, rest, FNM_PATHNAME | FNM_LEADING_DIR) == 0)
			return layouts[i].origin;
	return BIND_OF_USER;
}

/* The kubelet names a pod's cgroup podUID, and for systemd it writes "_" in place of each "-". */
static bool is_cgroup_of_pod(const char *cgroup, const char *uid)
{
	char *slice = arena_printf("pod%s.slice", uid);

	for (char *dash = strchr(slice, '-'); dash; dash = strchr(dash, '-'))
		*dash = '_';
	return strstr(cgroup, arena_printf("/pod%s/", uid)) || strstr(cgroup, arena_printf("-%s", slice));
}

/* The directory KUBELET_ROOT/pods/UID of the container's own pod, if `source` lies in it. Else NULL. */
static const char *pod_directory(const struct engine *engine, const char *source)
{
	if (!engine->pod_uid && !strstr(engine->cgroup, "kubepods"))
		return NULL;
	for (const char *directory = source; !streq(directory, "/"); directory = path_parent(directory)) {
		const char *uid = path_name(directory);

		if (streq(path_name(path_parent(directory)), "pods") &&
		    (streq(uid, engine->pod_uid) || is_cgroup_of_pod(engine->cgroup, uid)))
			return directory;
	}
	return NULL;
}

/* containerd's CRI plugin has two roots, which the bundle does not name. Its paths carry the random ids instead. */
static bool is_in_cri_directory(const char *source, const char *kind, const char *id)
{
	return id && fnmatch(arena_printf("*/io.containerd.*/%s/%s/*", kind, id), source, 0) == 0;
}

static enum bind_origin origin_of(const struct engine *engine, const char *source)
{
	enum bind_origin origin = origin_below(source, engine->build, in_build, array_count(in_build));

	if (origin == BIND_OF_USER)
		origin = origin_below(source, pod_directory(engine, source), in_pod, array_count(in_pod));
	list_each (root, engine->roots)
		if (origin == BIND_OF_USER)
			origin = origin_below(source, *root, in_root, array_count(in_root));
	if (origin != BIND_OF_USER)
		return origin;

	if (is_in_cri_directory(source, "sandboxes", engine->sandbox_id) ||
	    is_in_cri_directory(source, "sandboxes", engine->id) ||
	    is_in_cri_directory(source, "containers", engine->id))
		return BIND_ENGINE_FILE;
	return is_in_cri_directory(source, "image-volumes", engine->sandbox_id) ? BIND_VOLUME : BIND_OF_USER;
}

/* An image's volume has a random id for a name. Only Podman tells it from the user's unnamed ones, by adding "exec". */
static void check_for_image_volume(struct engine_bind *bind, const char *bundle)
{
	const char *source = bind->source.real;

	if (!engine_is_podman(bundle)) {
		bind->of_image = bind->origin != BIND_OF_USER && fnmatch("*/volumes/" ID, source, FNM_LEADING_DIR) == 0;
		return;
	}

	/* CRI-O keeps an image's volumes in the bundle. */
	if (bind->origin == BIND_ENGINE_FILE) {
		bind->of_image = directory_above(source, PODMAN_BUNDLE "/mounts/*") != NULL;
		return;
	}

	/* Podman's option volume_path moves volumes out of its roots, to a place that the bundle does not reveal. */
	bind->of_image = strings_contain(bind->mount->options, "exec") && directory_above(source, ID "/_data");
}

/* With the option copy-symlink or src-nofollow, a source that is a link stands for that link, not for its target. */
static int inspect_source(const struct oci_mount *mount, const char *path, struct host_path *source)
{
	struct stat status;
	int found = 0;

	if (mount_options_parse(mount).traits & MOUNT_SOURCE_NOFOLLOW)
		found = look_status(AT_FDCWD, path, &status, AT_SYMLINK_NOFOLLOW);
	if (found < 0)
		return -1;
	if (!found || !S_ISLNK(status.st_mode))
		return host_path_inspect(path, source);

	if (host_path_inspect(path_parent(path), source) < 0)
		return -1;
	source->written = path_clean(path);
	source->real = path_join(source->real, path_name(path));
	source->status = status;
	return 0;
}

int engine_binds_inspect(struct oci_config *config, const char *bundle, struct engine_binds *binds)
{
	list_each (mount, config->mounts) {
		struct engine_bind bind = { .mount = mount, .destination = mount->destination };
		const char *source = mount->source;

		if (!mount_is_bind(mount))
			continue;
		if (text_empty(source))
			return fail("the bind mount on %s has no source; give it the host's path", mount->destination);
		if (inspect_source(mount, source[0] == '/' ? source : path_join(bundle, source), &bind.source) < 0)
			return -1;
		list_push(binds, bind);
	}

	struct engine engine;
	if (identify(&engine, config, bundle, *binds) < 0)
		return -1;
	list_each (bind, *binds) {
		bind->origin = origin_of(&engine, bind->source.real);
		check_for_image_volume(bind, bundle);
	}
	return 0;
}

bool engine_bind_is_user_directory(const struct engine_bind *bind)
{
	const char *source = bind->source.real;
	bool in_shared_memory = !text_empty(path_below(source, "/dev/shm"));
	bool of_kernel = path_below(source, "/sys") || (path_below(source, "/dev") && !in_shared_memory);

	return bind->origin == BIND_OF_USER && S_ISDIR(bind->source.status.st_mode) && !of_kernel;
}
