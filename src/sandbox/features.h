/*
 * What makes a container a sandbox, beyond the settings that the launcher applies itself. Each feature is a file or
 * a directory here, and fills in the hooks of container/feature.h. The policy decides and writes its decisions into
 * the config; a feature only carries them out, and adds no mount, so a dry run shows what will run.
 *
 * Features run outside the container with the caller's rights, and the workload is hostile. So they treat whatever
 * it can write as untrusted input, and their helper processes hold none of the caller's standard streams.
 *
 * A runtime process launches one container, so a feature keeps what it needs between hooks in static variables.
 */
#pragma once

#include "container/feature.h"
#include "container/launch.h"

extern const struct feature agent_state_feature, audit_feature, detached_feature, docker_cp_feature,
	exec_environment_feature, exec_user_feature, gateway_feature, git_feature, host_masks_feature, info_feature,
	limits_feature, mcp_feature, mirror_feature, notices_feature, project_feature;
