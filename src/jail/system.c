/*
 * Shows the system's directories, from a list. Binding all of "/" would show other homes, and hang on a dead NFS mount.
 */
#include <unistd.h>

#include "jail/file_tree.h"
#include "jail/steps.h"
#include "jail/targets.h"
#include "jail/tools.h"
#include "policy/host/mounts.h"
#include "util/arena.h"
#include "util/look.h"
#include "util/path.h"

/* clang-format off */
static const char *const system_paths[] = {
	"/usr", "/etc", "/opt", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/usr/local",
	"/nix/store", "/gnu/store",
};

/* What a package manager needs of /var. The rest holds the host's data. */
static const char *const package_paths[] = {
	"/var/lib/dpkg", "/var/lib/apt", "/var/lib/ucf", "/var/cache/apt", "/var/cache/debconf",
	"/var/lib/rpm", "/var/lib/dnf", "/var/lib/alternatives", "/var/lib/pacman", "/var/cache/apk",
};
static const char *const package_output_paths[] = { "/var/log", "/var/log/apt", "/var/cache/apt/archives" };

/* What a package manager needs to give files their owners, and to download as a lesser user. */
static const char *const package_capabilities[] = {
	"CAP_CHOWN", "CAP_DAC_OVERRIDE", "CAP_FOWNER", "CAP_FSETID", "CAP_SETGID", "CAP_SETUID",
};
/* clang-format on */

static const struct strings no_options;

/* An overlay covers one file system, so each file system that is mounted below `path` needs its own. */
static int add_overlays(struct jail *jail, const char *path)
{
	struct strings below;
	struct stat status;

	if (file_tree_shows(jail, path))
		return 0;
	if (host_mounts_below(path, &below) < 0)
		return -1;

	file_tree_add_layered(jail, path, no_options);
	list_each (mount, below) {
		int found = path_below(*mount, jail->project) ? 0 : look_status(AT_FDCWD, *mount, &status, 0);

		if (found < 0)
			return -1;
		if (found && S_ISDIR(status.st_mode))
			file_tree_add_layered(jail, *mount, no_options);
		else if (found && S_ISREG(status.st_mode))
			file_tree_add_copy(jail, *mount, *mount);
	}
	return 0;
}

static int add_system_path(struct jail *jail, const char *path)
{
	struct host_path directory;
	int found = file_tree_follow(jail, path, &directory);

	if (found <= 0 || !S_ISDIR(directory.status.st_mode))
		return found;
	if (!jail->changeable_system)
		file_tree_add_read_only(jail, directory.real);
	else if (add_overlays(jail, directory.real) < 0)
		return -1;
	file_tree_add_links(jail, &directory);
	return 0;
}

static int prepare_for_packages(struct jail *jail)
{
	array_each (path, package_paths)
		if (add_system_path(jail, *path) < 0)
			return -1;
	array_each (path, package_output_paths)
		file_tree_add_private(jail, *path, "755", no_options);
	array_each (name, package_capabilities)
		list_push(&jail->capabilities, (struct setting){ .text = *name, .layer = jail->policy->root.layer });
	return 0;
}

static void add_kernel_mount(struct jail *jail, const char *path, const char *type, const char *options)
{
	file_tree_add(jail, path, type, type, strings_split(options, ","));
}

/* Drivers look a device up in sysfs, and follow its links through these directories. */
static void add_parts_of_sysfs(struct jail *jail)
{
	static const char *const for_devices[] = { "/sys/block", "/sys/bus",     "/sys/class",
						   "/sys/dev",   "/sys/devices", "/sys/module" };
	bool has_device = false;

	list_each (listed, jail->listed)
		has_device |= path_below(listed->real, "/dev") && !path_below(listed->real, "/dev/shm");
	array_each (path, for_devices)
		if (has_device && access(*path, F_OK) == 0)
			file_tree_add_read_only(jail, *path);
	file_tree_add_read_only(jail, "/sys/devices/system");
}

static void add_kernel_mounts(struct jail *jail)
{
	add_kernel_mount(jail, "/proc", "proc", "nosuid,nodev,noexec");
	add_kernel_mount(jail, "/dev", "tmpfs", "ro,nosuid,noexec,mode=755");
	add_kernel_mount(jail, "/dev/pts", "devpts", "nosuid,noexec,newinstance,ptmxmode=0666,mode=0620");

	/* Only the owner of a network namespace may mount its sysfs. */
	if (jail->policy->network.number == NETWORK_NONE || geteuid() == 0)
		add_kernel_mount(jail, "/sys", "sysfs", "ro,nosuid,nodev,noexec");
	else
		add_parts_of_sysfs(jail);
}

static void add_private_directories(struct jail *jail)
{
	static const char *const temporary[] = { "/tmp", "/var/tmp", "/dev/shm" };

	array_each (path, temporary)
		file_tree_add_private(jail, *path, "1777", strings_of("x-watched"));
	file_tree_add_private(jail, "/run", "755", no_options);
	file_tree_add_link(jail, "/var/run", "../run");
}

int jail_add_system(struct jail *jail)
{
	/* A guest makes its own copy-on-write root, so that of QEMU stays read-only. */
	bool ephemeral = jail->policy->root.number == ROOT_EPHEMERAL && !jail->vm;

	/* In a user namespace, overlayfs cannot copy up a directory whose owner is not mapped. */
	jail->changeable_system = ephemeral && geteuid() == 0;
	if (ephemeral && !jail->changeable_system)
		warning("without root, an ephemeral root takes new directories but the system's stay read-only; "
			"to install packages, use --image with --profile compat");

	/* The launcher needs a directory for the root. Any of ours would do, since the first mount covers it. */
	jail->config.root = arena_new(struct oci_root);
	*jail->config.root = (struct oci_root){ jail->request.state_root, .readonly = !ephemeral };
	file_tree_add_private(jail, "/", "755", no_options);

	array_each (path, system_paths)
		if (add_system_path(jail, *path) < 0)
			return -1;
	if ((jail->changeable_system || jail->vm) && prepare_for_packages(jail) < 0)
		return -1;
	add_kernel_mounts(jail);
	add_private_directories(jail);
	return 0;
}

int jail_follow_system_links(struct jail *jail)
{
	list_each (line, tools_linked)
		list_each (directory, line->subjects)
			if (target_follow_system_links(jail, *directory) < 0)
				return -1;
	return 0;
}
