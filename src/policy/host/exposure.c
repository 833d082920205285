#include "policy/host/exposure.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

#include "linux/passwd.h"
#include "policy/host/kept.h"
#include "policy/host/mounts.h"
#include "policy/load/profiles.h"
#include "util/arena.h"
#include "util/file.h"
#include "util/path.h"
#include "util/text.h"

enum reach {
	ITSELF = 0,       /* binding it or a parent exposes it */
	INSIDE = 1 << 0,  /* so does binding anything in it */
	WRITTEN = 1 << 1, /* reading it does no harm */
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

static const struct sensitive_place installed[] = {
	OUR_SETUP(PROFILES_SYSTEM_PATH),
	OUR_SETUP(PKGDATADIR),
	OUR_SETUP(PKGLIBEXECDIR),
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

/* Below /run/user/UID. */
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

/* An engine can be told to listen anywhere. */
static const char *const socket_names[] = { "docker.sock", "podman.sock", "containerd.sock", "crio.sock" };

/* Adds the place under the name that binds are compared by. One that cannot be looked at keeps its own. */
static void add_place(struct sensitive *sensitive, struct sensitive_place place)
{
	struct host_path found;

	if (!place.path || place.path[0] != '/')
		return;
	(void)host_path_inspect(place.path, &found);
	place.path = found.real;
	list_push(&sensitive->places, place);
}

/* The homes of people, not of services: nobody should need a key to bind /var/www. */
static void gather_homes(struct sensitive *sensitive)
{
	enum {
		FIRST_PERSON = 1000,
		NOBODY = 65534,
	};
	const struct passwd_users users = passwd_host_users();

	list_push(&sensitive->homes, (struct sensitive_home){ "/root", 0 });
	list_each (user, users)
		if (user->uid >= FIRST_PERSON && user->uid != NOBODY && user->home && user->home[0] == '/' &&
		    user->home[1])
			list_push(&sensitive->homes, (struct sensitive_home){ path_clean(user->home), user->uid });
}

/* A dotfile manager makes each of them a link into its repository. */
static void gather_profiles(struct sensitive *sensitive, const char *setup)
{
	const char *directory = setup ? path_join(setup, "profiles") : NULL;
	struct strings names;

	if (!directory || dir_list(AT_FDCWD, directory, &names) < 0)
		return;
	add_place(sensitive, (struct sensitive_place)OUR_SETUP(directory));
	list_each (name, names)
		add_place(sensitive, (struct sensitive_place)OUR_SETUP(path_join(directory, *name)));
}

static void gather(struct sensitive *sensitive)
{
	const char *home = host_home();

	gather_homes(sensitive);

	/* The caller's dotfiles may be links to somewhere else. */
	if (home && !streq(home, "/"))
		array_each (place, in_homes)
			add_place(sensitive,
				  (struct sensitive_place){ path_join(home, place->path), place->what, place->reach });

	array_each (place, installed)
		add_place(sensitive, *place);
	add_place(sensitive, (struct sensitive_place)OUR_SETUP(profiles_user_path()));
	gather_profiles(sensitive, profiles_user_path());
	add_place(sensitive, (struct sensitive_place)OUR_DATA(kept_path(KEPT_USER, "")));
	add_place(sensitive, (struct sensitive_place)OUR_DATA(sensitive->state_root));
}

struct query {
	const char *path;
	bool writable;
};

/* The places are relative to `base`. */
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

static const char *engine_socket(const struct host_path *path)
{
	array_each (name, socket_names) {
		const char *inside = path_join(path->real, *name);
		struct stat status;

		if (text_after(path_name(path->real), *name))
			return "an engine's socket";
		if (S_ISDIR(path->status.st_mode) && file_status(AT_FDCWD, inside, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
		    S_ISSOCK(status.st_mode))
			return arena_printf("an engine's socket (%s)", inside);
	}
	return NULL;
}

static bool is_same_file(const char *path, const struct stat *status)
{
	struct stat other;

	return path && file_status(AT_FDCWD, path, &other, 0) == 0 && other.st_dev == status->st_dev &&
	       other.st_ino == status->st_ino;
}

/* A mount, such as the one behind a volume with "o=bind", can give / or a home any other name. */
static const char *other_name(const struct sensitive *sensitive, const struct stat *status)
{
	if (!S_ISDIR(status->st_mode))
		return NULL;
	if (is_same_file("/", status))
		return "the whole host";

	/* Only the owner's, since looking at every home would wake an automounter. */
	list_each (home, sensitive->homes)
		if (home->owner == status->st_uid && is_same_file(home->path, status))
			return arena_printf("a home (%s)", home->path);
	return NULL;
}

/* The same goes for any other place, as behind Kubernetes' subPath. An alias may be covered by a mount. */
static const char *aliased_place(const struct sensitive *sensitive, const struct host_path *path, bool writable)
{
	struct strings aliases = host_mounts_aliases(path->real);

	list_each (alias, aliases) {
		const char *what = known_place(sensitive, (struct query){ *alias, writable });

		if (what && is_same_file(*alias, &path->status))
			return arena_printf("%s, being a mount of %s", what, *alias);
	}
	return NULL;
}

const char *exposure_of(struct sensitive *sensitive, const struct host_path *path, bool writable)
{
	if (streq(path->real, "/"))
		return "the whole host";
	if (!sensitive->homes.count)
		gather(sensitive);

	const char *what = known_place(sensitive, (struct query){ path->real, writable });

	/* Where /home or another user's .ssh is a link, only the name tells. */
	if (!what && !streq(path->written, path->real))
		what = known_place(sensitive, (struct query){ path->written, writable });
	if (!what)
		what = other_name(sensitive, &path->status);
	if (!what)
		what = aliased_place(sensitive, path, writable);
	return what ? what : engine_socket(path);
}
