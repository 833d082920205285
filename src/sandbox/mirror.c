/* Shows the finished root a second time, in a directory that a virtual machine's guest is given as its root. */
#include "linux/mount/masks.h"
#include "sandbox/features.h"

static int mirror_root(struct launch *launch)
{
	const struct oci_config *config = launch->config;

	if (!config->sandbox.mirror)
		return 0;
	return masks_mirror_root(launch->root, config->sandbox.mirror, config->linux.masked_paths);
}

const struct feature mirror_feature = {
	.launch[STAGE_MASKED] = mirror_root,
};
