#include "policy/host/exposure.h"

#include "linux/passwd.h"
#include "policy/host/kept.h"
#include "policy/host/mounts.h"
#include "util/look.h"

enum reach {
	ITSELF = 0,       /* binding the place or a parent exposes it */
	INSIDE = 1 << 0,  /* binding anything inside the place exposes it too */
	WRITTEN = 1 << 1, /* only a writable bind does harm */
};

struct sensitive_place {
	const char *path, *what;
	unsigned reach;
};

struct sensitive_home {
	const char *path;
	uid_t owner;
};

/* clang-format off */
#define CREDENTIALS(path)   { path, "credentials", INSIDE }
#define ENGINE_SOCKET(path) { path, "an engine's socket", ITSELF }
#define ENGINE_DATA(path)   { path, "an engine's data", ITSELF }
#define SERVICES(path)      { path, "the host's services", INSIDE }
#define OUR_DATA(path)      { path, "agent-runc's own data", INSIDE }
#define OUR_SETUP(path)     { path, "agent-runc's own setup", INSIDE | WRITTEN }
/* clang-format on */

static const struct sensitive_place on_host[] = {
	{ "/home", "the homes", ITSELF },
	{ "/proc", "the host's processes", INSIDE },
	{ "/dev", "the host's disks", ITSELF },
	{ "/dev/pts", "the host's terminals", INSIDE },
	ENGINE_SOCKET("/run/docker.sock"),
	ENGINE_SOCKET("/run/docker/containerd/containerd.sock"),
	ENGINE_SOCKET("/run/podman/podman.sock"),
	ENGINE_SOCKET("/run/containerd/containerd.sock"),
	ENGINE_SOCKET("/run/containerd/s"),
	ENGINE_SOCKET("/run/k3s/containerd/containerd.sock"),
	ENGINE_SOCKET("/run/crio/crio.sock"),
	ENGINE_SOCKET("/run/buildkit/buildkitd.sock"),
	ENGINE_SOCKET("/run/libvirt/libvirt-sock"),
	ENGINE_SOCKET("/var/lib/incus/unix.socket"),
	ENGINE_SOCKET("/var/snap/lxd/common/lxd/unix.socket"),
	ENGINE_DATA("/var/lib/containers/storage/overlay-containers"),
	ENGINE_DATA("/var/lib/docker/containers"),
	ENGINE_DATA("/var/lib/containerd"),
	ENGINE_DATA("/var/lib/kubelet/pods"),
	SERVICES("/run/dbus"),
	SERVICES("/run/systemd/private"),
	{ "/run/user", "the users' sessions", ITSELF },
	CREDENTIALS("/etc/shadow"),
	CREDENTIALS("/etc/ssh"),
	CREDENTIALS("/etc/kubernetes"),
	CREDENTIALS("/var/lib/kubelet/pki"),
	OUR_DATA(KEPT_SYSTEM_PATH),
	OUR_DATA("/run/" PACKAGE_NAME),
};

static const struct sensitive_place in_homes[] = {
	{ "", "a home", ITSELF },
	CREDENTIALS(".ssh"),
	CREDENTIALS(".gnupg"),
	CREDENTIALS(".aws"),
	CREDENTIALS(".azure"),
	CREDENTIALS(".kube"),
	CREDENTIALS(".docker"),
	CREDENTIALS(".netrc"),
	CREDENTIALS(".git-credentials"),
	CREDENTIALS(".npmrc"),
	CREDENTIALS(".pypirc"),
	CREDENTIALS(".cargo/credentials.toml"),
	CREDENTIALS(".password-store"),
	CREDENTIALS(".vault-token"),
	CREDENTIALS(".mozilla"),
	CREDENTIALS(".config/gh"),
	CREDENTIALS(".config/gcloud"),
	CREDENTIALS(".config/containers"),
	CREDENTIALS(".config/google-chrome"),
	CREDENTIALS(".config/chromium"),
	CREDENTIALS(".local/share/keyrings"),
	ENGINE_DATA(".local/share/containers/storage"),
	ENGINE_DATA(".local/share/docker"),
	OUR_DATA(KEPT_PATH_IN_HOME),
	OUR_SETUP(PROFILES_PATH_IN_HOME),
};

/* These paths are relative to /run/user/UID. */
static const struct sensitive_place in_sessions[] = {
	{ "", "a user's session", ITSELF },
	ENGINE_SOCKET("podman/podman.sock"),
	ENGINE_DATA("containers"),
	SERVICES("bus"),
	SERVICES("systemd"),
	CREDENTIALS("containers/auth.json"),
	CREDENTIALS("gnupg"),
	CREDENTIALS("keyring"),
	OUR_DATA(PACKAGE_NAME),
};

/* An engine can be told to listen anywhere, so its socket is also recognised by name. */
static const char *const socket_names[] = { "docker.sock", "podman.sock", "containerd.sock", "crio.sock" };

/* Adds the place under its real path, since that is what binds are compared by. */
static int add_place(struct sensitive *sensitive, struct sensitive_place place)
{
	struct host_path found;

	if (!place.path || place.path[0] != '/')
		return 0;
	if (host_path_look(place.path, &found) < 0)
		return -1;
	place.path = found.real;
	list_push(&sensitive->places, place);
	return 0;
}

/* Lists the homes of people. Those of services are left out, so that binding /var/www needs no policy key. */
static int gather_homes(struct sensitive *sensitive)
{
	enum {
		FIRST_PERSON = 1000,
		NOBODY = 65534,
	};
	struct passwd_users users;

	if (passwd_host_users(&users) < 0)
		return -1;

	list_push(&sensitive->homes, (struct sensitive_home){ "/root", 0 });
	list_each (user, users)
		if (user->uid >= FIRST_PERSON && user->uid != NOBODY && user->home && user->home[0] == '/' &&
		    user->home[1])
			list_push(&sensitive->homes, (struct sensitive_home){ path_clean(user->home), user->uid });
	return 0;
}

/* A dotfile manager makes each profile a link into its repository, which must not be writable either. */
static int gather_profiles(struct sensitive *sensitive, const char *setup)
{
	const char *directory = path_join(setup, "profiles");
	struct strings names;

	int found = look_list(AT_FDCWD, directory, &names);
	if (found <= 0)
		return found;
	list_each (name, names)
		if (add_place(sensitive, (struct sensitive_place)OUR_SETUP(path_join(directory, *name))) < 0)
			return -1;
	return add_place(sensitive, (struct sensitive_place)OUR_SETUP(directory));
}

static int gather(struct sensitive *sensitive)
{
	const char *home = host_home(), *setup = profiles_user_path();
	const char *state = host_base_directory("XDG_STATE_HOME", path_parent(KEPT_PATH_IN_HOME));
	const struct sensitive_place ours[] = {
		OUR_SETUP(PROFILES_SYSTEM_PATH),
		OUR_SETUP(PKGDATADIR),
		OUR_SETUP(PKGLIBEXECDIR),
		OUR_SETUP(setup),
		OUR_DATA(state ? path_join(state, PACKAGE_NAME) : NULL),
		OUR_DATA(sensitive->state_root),
	};

	/* The caller's dotfiles may be links to somewhere else. */
	if (home && !streq(home, "/")) {
		array_each (place, in_homes) {
			struct sensitive_place in_home = { path_join(home, place->path), place->what, place->reach };

			if (add_place(sensitive, in_home) < 0)
				return -1;
		}
	}
	array_each (place, ours)
		if (add_place(sensitive, *place) < 0)
			return -1;
	if (setup && gather_profiles(sensitive, setup) < 0)
		return -1;
	return gather_homes(sensitive);
}

struct query {
	const char *path;
	bool writable;
};

/* Describes the first of `places`, which are relative to `base`, that the query exposes. NULL if there is none. */
static const char *match(struct query query, const char *base, const struct sensitive_place *places, size_t count)
{
	if (!base || (!path_below(query.path, base) && !path_below(base, query.path)))
		return NULL;

	for (const struct sensitive_place *place = places; place < places + count; place++) {
		const char *path = streq(base, "/") ? place->path : path_join(base, place->path);

		if (place->reach & WRITTEN && !query.writable)
			continue;
		if (streq(path, query.path))
			return place->what;
		if (path_below(path, query.path) || (place->reach & INSIDE && path_below(query.path, path)))
			return arena_printf("%s (%s)", place->what, path);
	}
	return NULL;
}

/* The child of `parent` that `path` lies in, or NULL. */
static const char *child_towards(const char *path, const char *parent)
{
	const char *rest = path_below(path, parent);

	return text_empty(rest) ? NULL : path_join(parent, arena_copy(rest, strcspn(rest, "/")));
}

static const char *known_place(const struct sensitive *sensitive, struct query query)
{
	const char *what = match(query, "/", on_host, array_count(on_host));

	if (!what)
		what = match(query, "/", sensitive->places.items, sensitive->places.count);
	if (!what)
		what = match(query, child_towards(query.path, "/run/user"), in_sessions, array_count(in_sessions));

	/* A directory service knows users whom /etc/passwd does not. */
	if (!what)
		what = match(query, child_towards(query.path, "/home"), in_homes, array_count(in_homes));
	list_each (home, sensitive->homes)
		if (!what)
			what = match(query, home->path, in_homes, array_count(in_homes));
	return what;
}

/* Each of these checks sets *what if it finds something. */
typedef int exposure_check(const struct sensitive *sensitive, const struct host_path *path, bool writable,
			   const char **what);

static int check_names(const struct sensitive *sensitive, const struct host_path *path, bool writable,
		       const char **what)
{
	*what = known_place(sensitive, (struct query){ path->real, writable });

	/* Where /home or another user's .ssh is a link, only the written name gives the place away. */
	if (!*what && !streq(path->written, path->real))
		*what = known_place(sensitive, (struct query){ path->written, writable });
	return 0;
}

/* Returns whether `path` leads to the file with that status, or -1. */
static int is_same_file(const char *path, const struct stat *status)
{
	struct stat other;
	int found = look_status(AT_FDCWD, path, &other, 0);

	if (found <= 0)
		return found;
	return other.st_dev == status->st_dev && other.st_ino == status->st_ino;
}

/* If `path` is the home or lies in it, under whatever name, this sets *in_home to the path under the home's own name.
 */
static int find_in_home(const struct host_path *path, const char *home, const char **in_home)
{
	struct stat status;
	int found = look_status(AT_FDCWD, home, &status, 0);

	if (found <= 0 || status.st_dev != path->status.st_dev)
		return found;
	for (const char *above = path->real; !streq(above, "/"); above = path_parent(above)) {
		int same = is_same_file(above, &status);

		if (same > 0)
			*in_home = path_join(home, path_below(path->real, above));
		if (same != 0)
			return same;
	}
	return 0;
}

/* A bind mount, such as the one behind a volume with "o=bind", can give / or a home any other name. */
static int check_identity(const struct sensitive *sensitive, const struct host_path *path, bool writable,
			  const char **what)
{
	int is_root = S_ISDIR(path->status.st_mode) ? is_same_file("/", &path->status) : 0;

	if (is_root > 0)
		*what = "the whole host";
	if (is_root != 0 || !host_path_exists(path))
		return is_root;

	/* Only the home of the file's owner is tried, since a look at every home would wake an automounter. */
	list_each (home, sensitive->homes) {
		const char *in_home = NULL;

		if (*what || home->owner != path->status.st_uid || path_below(path->real, home->path))
			continue;
		if (find_in_home(path, home->path, &in_home) < 0)
			return -1;

		const char *place = in_home ? known_place(sensitive, (struct query){ in_home, writable }) : NULL;
		if (place)
			*what = arena_printf("%s (%s)", place, in_home);
	}
	return 0;
}

/* A mount point can stand for any other place too, as with Kubernetes' subPath. */
static int check_aliases(const struct sensitive *sensitive, const struct host_path *path, bool writable,
			 const char **what)
{
	struct strings aliases;

	if (host_mounts_aliases(path->real, &aliases) < 0)
		return -1;
	list_each (alias, aliases) {
		const char *place = known_place(sensitive, (struct query){ *alias, writable });

		/* Another mount may cover the alias, which then names a different file. */
		int same = place ? is_same_file(*alias, &path->status) : 0;
		if (same > 0)
			*what = arena_printf("%s, being a mount of %s", place, *alias);
		if (same != 0)
			return same;
	}
	return 0;
}

static int check_sockets(const struct host_path *path, const char **what)
{
	array_each (name, socket_names) {
		const char *inside = path_join(path->real, *name);
		struct stat status;

		/* A directory with such a name is no socket, and may well be a project. */
		if (!S_ISDIR(path->status.st_mode)) {
			if (text_after(path_name(path->real), *name))
				*what = "an engine's socket";
			continue;
		}

		int found = look_status(AT_FDCWD, inside, &status, AT_SYMLINK_NOFOLLOW);
		if (found < 0)
			return -1;
		if (found && S_ISSOCK(status.st_mode))
			*what = arena_printf("an engine's socket (%s)", inside);
	}
	return 0;
}

int exposure_find(struct sensitive *sensitive, const struct host_path *path, bool writable, const char **what)
{
	static exposure_check *const checks[] = { check_names, check_identity, check_aliases };

	*what = streq(path->real, "/") ? "the whole host" : NULL;
	if (!sensitive->homes.count && gather(sensitive) < 0)
		return -1;
	array_each (check, checks)
		if (!*what && (*check)(sensitive, path, writable, what) < 0)
			return -1;
	return *what ? 0 : check_sockets(path, what);
}

const char *exposure_of(struct sensitive *sensitive, const struct host_path *path, bool writable)
{
	const char *what;

	if (exposure_find(sensitive, path, writable, &what) < 0)
		return arena_printf("files that cannot be checked (%s)", fail_message());
	return what;
}
