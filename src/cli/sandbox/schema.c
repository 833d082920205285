#include "policy/load/schema.h"

#include <stdio.h>

#include "cli/command.h"

static int schema(struct call *call)
{
	(void)call;
	printf("%s", policy_schema().data);
	return 0;
}

const struct subcommand schema_command = {
	.name = "schema",
	.summary = "print the JSON schema of policy files",
	.details = "Prints a JSON schema of profiles and of .agent-runc.json. Save it, and name it under the "
		   "key \"$schema\" to have an editor complete and check a policy.",
	.run = schema,
};
