#include "cli/command.h"

struct options {
	const char *bundle;
	bool rootless;
};

static const struct flag flags[] = {
	FLAG(options, bundle, "bundle", 'b', "DIR", "write it there (default: the current directory)"),
	FLAG(options, rootless, "rootless", 0, NULL, "for an ordinary user, who becomes root in a user namespace"),
};

enum audience {
	BOTH,
	ROOTFUL,
	ROOTLESS,
};

static const struct {
	enum audience audience;
	const char *destination, *type, *source, *options;
} mounts[] = {
	{ BOTH, "/proc", "proc", "proc", "" },
	{ BOTH, "/dev", "tmpfs", "tmpfs", "nosuid,strictatime,mode=755,size=65536k" },
	{ ROOTFUL, "/dev/pts", "devpts", "devpts", "nosuid,noexec,newinstance,ptmxmode=0666,mode=0620,gid=5" },
	{ ROOTLESS, "/dev/pts", "devpts", "devpts", "nosuid,noexec,newinstance,ptmxmode=0666,mode=0620" },
	{ BOTH, "/dev/shm", "tmpfs", "shm", "nosuid,noexec,nodev,mode=1777,size=65536k" },
	{ BOTH, "/dev/mqueue", "mqueue", "mqueue", "nosuid,noexec,nodev" },
	{ BOTH, "/sys", "sysfs", "sysfs", "nosuid,noexec,nodev,ro" },
	{ BOTH, "/sys/fs/cgroup", "cgroup", "cgroup", "nosuid,noexec,nodev,relatime,ro" },
};

static struct oci_process *example_process(void)
{
	struct oci_process *process = arena_new(struct oci_process);
	struct strings few = strings_of("CAP_AUDIT_WRITE", "CAP_KILL", "CAP_NET_BIND_SERVICE");

	*process = (struct oci_process){
		.terminal = true,
		.args = strings_of("sh"),
		.env = strings_of("PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "TERM=xterm"),
		.cwd = "/",
		.capabilities = arena_new(struct oci_capabilities),
		.no_new_privileges = true,
	};
	*process->capabilities = (struct oci_capabilities){ .bounding = few, .effective = few, .permitted = few };
	list_push(&process->rlimits, (struct oci_rlimit){ "RLIMIT_NOFILE", 1024, 1024 });
	return process;
}

/* Even a rootless config gets its own network namespace, since every profile but oci refuses the host's. */
static struct oci_linux example_linux(bool rootless)
{
	struct strings namespaces = strings_of("pid", "network", "ipc", "uts", "mount");
	struct oci_linux linux = {
		.masked_paths = strings_of("/proc/acpi", "/proc/asound", "/proc/kcore", "/proc/keys",
					   "/proc/latency_stats", "/proc/timer_list", "/proc/timer_stats",
					   "/proc/sched_debug", "/proc/scsi", "/sys/firmware"),
		.readonly_paths = strings_of("/proc/bus", "/proc/fs", "/proc/irq", "/proc/sys", "/proc/sysrq-trigger"),
	};

	if (cgroup_is_unified())
		list_push(&namespaces, "cgroup");
	if (rootless) {
		list_push(&namespaces, "user");
		list_push(&linux.uid_mappings, (struct oci_id_mapping){ .host_id = geteuid(), .size = 1 });
		list_push(&linux.gid_mappings, (struct oci_id_mapping){ .host_id = getegid(), .size = 1 });
	} else {
		list_push(&linux.resources.devices, (struct oci_device_rule){ .allow = false, .access = "rwm" });
	}
	list_each (type, namespaces)
		list_push(&linux.namespaces, (struct oci_namespace){ .type = *type });
	return linux;
}

static struct bytes example_config(bool rootless)
{
	struct oci_config config = {
		.oci_version = OCI_VERSION,
		.process = example_process(),
		.root = &(struct oci_root){ .path = "rootfs", .readonly = true },
		.hostname = "agent-runc",
		.linux = example_linux(rootless),
	};

	array_each (mount, mounts)
		if (mount->audience != (rootless ? ROOTFUL : ROOTLESS))
			list_push(&config.mounts, (struct oci_mount){ .destination = mount->destination,
								      .type = mount->type,
								      .source = mount->source,
								      .options = strings_split(mount->options, ",") });
	return json_encode(&oci_config_type, &config, JSON_PRETTY);
}

static int write_spec(struct call *call)
{
	const struct options *options = call->options;
	const char *path = options->bundle ? path_join(options->bundle, "config.json") : "config.json";

	int written = output_new_file(path, example_config(options->rootless).data);
	if (written == 0)
		return fail("%s exists; remove it first", path);
	return written < 0 ? -1 : 0;
}

const struct subcommand spec_command = {
	.name = "spec",
	.summary = "write a config.json to start from",
	.details = "Writes a config.json that runs a shell in the directory \"rootfs\" beside it:\n"
		   "  mkdir rootfs\n"
		   "  podman export \"$(podman create IMAGE)\" | tar -x -C rootfs\n"
		   "  agent-runc spec --rootless\n"
		   "  agent-runc run demo",
	COMMAND_FLAGS(options, flags),
	.run = write_spec,
};
