#include "libocispec/features.h"

#include "cli/help.h"
#include "container/hooks.h"
#include "linux/credentials.h"
#include "linux/mount/options.h"
#include "linux/namespaces.h"
#include "linux/scheduling.h"
#include "seccomp/profile.h"

/* As the spec asks, this tells what the program knows, not what this host can do. */
static struct oci_linux_features linux_features(void)
{
	return (struct oci_linux_features){
		.namespaces = namespace_names(),
		.capabilities = capability_names(),
		.cgroup = { .v1 = true, .v2 = true, .systemd = true, .systemd_user = true, .rdma = true },
		.seccomp = {
			.enabled = true,
			.actions = names_list(seccomp_actions),
			.operators = names_list(seccomp_operators),
			.archs = names_list(seccomp_architectures),
			.known_flags = names_list(seccomp_flags),
			.supported_flags = seccomp_supported_flag_names(),
		},
		.apparmor.enabled = true,
		.selinux.enabled = true,
		.intel_rdt = { .enabled = true, .schemata = true, .monitoring = true },
		.memory_policy = { .modes = names_list(memory_policy_modes), .flags = names_list(memory_policy_flags) },
		.mount_extensions.idmap.enabled = true,
		.net_devices.enabled = true,
	};
}

static int print_features(struct call *call)
{
	struct oci_features features = {
		.oci_version_min = "1.0.0",
		.oci_version_max = OCI_VERSION,
		.hooks = hook_names(),
		.mount_options = mount_option_names(),
		.linux = linux_features(),
		.potentially_unsafe_config_annotations =
			strings_of("agent-runc.", "org.systemd.property.", "run.oci.keep_original_groups"),
	};

	(void)call;
	list_push(&features.annotations, (struct json_pair){ "agent-runc.version", PACKAGE_VERSION });
	list_push(&features.annotations,
		  (struct json_pair){ "io.github.seccomp.libseccomp.version", help_seccomp_version() });
	list_push(&features.annotations, (struct json_pair){ "org.opencontainers.runc.checkpoint.enabled", "false" });
	output_json(&oci_features_type, &features, JSON_PRETTY);
	return 0;
}

const struct subcommand features_command = {
	.name = "features",
	.summary = "print what this runtime supports, as JSON",
	.details = "Prints the hooks, mount options, namespaces, capabilities and other parts of the OCI runtime "
		   "specification that this program knows. The host's kernel may lack some.",
	.run = print_features,
};
