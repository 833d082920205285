#include "sandbox/features.h"

/* At each stage the hooks run in this order. */
const struct feature *const feature_table[] = {
	&agent_state_feature,
	&gateway_feature, /* before limits and project, so that it releases its lock before they fork */
	&mcp_feature,
	&git_feature,
	&limits_feature,
	&project_feature,
	&host_masks_feature,
	&mirror_feature,
	&notices_feature,
	&exec_environment_feature,
	&exec_user_feature, /* after the environment, since it has the last word on HOME */
	&docker_cp_feature,
	&info_feature,
	&detached_feature,
	&audit_feature, /* last, so that it records the final process, and its exit line ends the log */
	NULL,
};
