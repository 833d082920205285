#include "linux/labels.h"

#include <selinux/context.h>
#include <selinux/selinux.h>
#include <sys/xattr.h>

#include "linux/procfs.h"
#include "util/look.h"

enum {
	RELABEL_DEPTH_MAX = 256
};

const char *labels_for_mounts(const struct oci_config *config)
{
	if (text_empty(config->linux.mount_label))
		return NULL;
	if (is_selinux_enabled() > 0)
		return config->linux.mount_label;

	warning("linux.mountLabel has no effect, as SELinux is off");
	return NULL;
}

static bool has_selinux_label(const struct oci_config *config)
{
	return config->process && !text_empty(config->process->selinux_label) && is_selinux_enabled() > 0;
}

/* Returns an empty text if the file has no label. */
static const char *label_of(const char *path)
{
	char *label;

	if (getfilecon_raw(path, &label) < 0)
		return "";

	const char *copy = arena_strdup(label);
	freecon(label);
	return copy;
}

/* A label without categories, at the level s0, is open to every container. */
static const char *without_categories(const char *label)
{
	context_t context = context_new(label);
	const char *shared = label;

	if (context && context_range_set(context, "s0") == 0)
		shared = arena_strdup(context_str(context));
	context_free(context);
	return shared;
}

/* A running sandbox may be changing the tree, so each file is held by a descriptor, and no link is followed. */
static int relabel_tree(int parent, const char *name, const char *label, int depth)
{
	cleanup_fd int file = openat(parent, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	if (file < 0)
		return errno == ENOENT ? 0 : -1;

	struct strings entries = { 0 };
	if (depth < RELABEL_DEPTH_MAX && look_list(file, ".", &entries) < 0)
		return -1;
	list_each (entry, entries)
		if (relabel_tree(file, *entry, label, depth + 1) < 0)
			return -1;
	return setxattr(arena_printf("/proc/self/fd/%d", file), "security.selinux", label, strlen(label) + 1, 0);
}

int labels_relabel(const struct oci_config *config, const char *directory, bool shared)
{
	const char *label = config->linux.mount_label;

	if (text_empty(label) || is_selinux_enabled() <= 0)
		return 0;
	if (shared)
		label = without_categories(label);

	/* The top is labelled last and new files inherit its label, so a labelled top means a labelled tree. */
	if (streq(label_of(directory), label))
		return 0;

	/* A file system that stores no labels, such as NFS, is left to the SELinux policy's rules for its type. */
	if (relabel_tree(AT_FDCWD, directory, label, 0) < 0 && errno != ENOTSUP)
		return fail_errno("give %s the SELinux label %s", directory, label);
	return 0;
}

static int drop_log_line(int level, const char *format, ...)
{
	(void)level;
	(void)format;
	return 0;
}

int labels_check_access(const struct oci_config *config, const char *path, mode_t type, bool writable)
{
	if (!has_selinux_label(config) || !(S_ISDIR(type) || S_ISREG(type)))
		return 0;

	const char *label = label_of(path), *access = writable ? "write" : "read";
	const char *class = S_ISDIR(type) ? "dir" : "file";

	/* libselinux would print a line of its own about a denial. */
	selinux_set_callback(SELINUX_CB_LOG, (union selinux_callback){ .func_log = drop_log_line });

	/* This call allows everything in permissive mode. Unless it denies the access, the kernel decides later. */
	if (selinux_check_access(config->process->selinux_label, label, class, access, NULL) == 0 || errno != EACCES)
		return 0;
	return fail("SELinux does not let the container %s %s, whose label is %s; relabel it with "
		    "\"chcon -R -t container_file_t\", or pass --security-opt label=disable to the engine",
		    access, path, label);
}

/* libselinux's setexeccon and the like are not used, since they would trust whatever is mounted at /proc. */
static int set_selinux(const char *attribute, const char *label)
{
	if (text_empty(label))
		return 0;
	if (is_selinux_enabled() <= 0)
		return fail("process.selinuxLabel is set, but SELinux is off on this host");
	if (procfs_write(arena_printf("thread-self/attr/%s", attribute), label) < 0)
		return fail_within("apply the SELinux label %s", label);
	return 0;
}

static bool apparmor_is_on(void)
{
	struct bytes label;

	/* ENOENT means that the kernel lacks AppArmor, and EINVAL that it is off. Any other answer counts as on. */
	return file_read(procfs(), "self/attr/apparmor/current", PATH_MAX, &label) == 0 ||
	       (errno != ENOENT && errno != EINVAL);
}

int labels_check(const struct oci_config *config, struct oci_process *process)
{
	const char *profile = process->apparmor_profile;

	if (text_empty(profile) || apparmor_is_on())
		return 0;

	process->apparmor_profile = NULL;
	if (streq(profile, "unconfined"))
		return 0;
	if (config->sandbox.confine)
		return fail("the AppArmor profile %s cannot be applied, as AppArmor is off on this host", profile);
	warning("the AppArmor profile %s has no effect, as AppArmor is off on this host", profile);
	return 0;
}

static int set_apparmor(const char *profile)
{
	if (!text_empty(profile) &&
	    procfs_write("thread-self/attr/apparmor/exec", arena_printf("exec %s", profile)) < 0)
		return fail("the AppArmor profile %s cannot be applied; check that it is loaded", profile);
	return 0;
}

int labels_set_for_sockets(const struct oci_config *config, bool for_container)
{
	if (has_selinux_label(config) &&
	    setsockcreatecon_raw(for_container ? config->process->selinux_label : NULL) < 0)
		return fail_errno("set the SELinux label for new sockets");
	return 0;
}

int labels_set_for_keyring(const struct oci_process *process)
{
	return set_selinux("keycreate", process->selinux_label);
}

int labels_set_for_exec(const struct oci_process *process)
{
	if (set_selinux("exec", process->selinux_label) < 0)
		return -1;
	return set_apparmor(process->apparmor_profile);
}
