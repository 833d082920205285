/* Prints the policy's warnings on the workload's standard error, since engines hide what `create` prints or logs. */
#include <string.h>
#include <unistd.h>

#include "sandbox/features.h"

static int print_notices(struct launch *launch)
{
	list_each (line, launch->config->sandbox.notices)
		fd_write_all(STDERR_FILENO, *line, strlen(*line));
	return 0;
}

const struct feature notices_feature = {
	.launch[STAGE_WORKLOAD] = print_notices,
};
