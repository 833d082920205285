#include "cli/command.h"
#include "cli/oci/bundle.h"
#include "cli/sandbox/dry_run.h"

struct options {
	struct bundle_options bundle;
	enum output_format format;
};

static const struct flag flags[] = {
	BUNDLE_FLAGS(options),
	FLAG_AS(flag_format, options, format, "format", 'f', "text|json",
		"json is {\"config\": ..., \"changes\": [...]}, with the config that would run"),
};

static int explain(struct call *call)
{
	const struct options *options = call->options;
	struct bundle_plan plan;

	if (bundle_plan(&plan, &options->bundle, &call->globals, NULL) < 0)
		return -1;
	plan_print(&plan.config, plan.changes, options->format);
	return 0;
}

const struct subcommand explain_command = {
	.name = "explain",
	.summary = "show what the policy would change in a bundle",
	.details = "Applies the policy to a bundle's config.json as \"create\" would, and prints each change "
		   "with the layer that asked for it: a profile, a file, a flag or an annotation. It starts "
		   "nothing and writes nothing.",
	COMMAND_FLAGS(options, flags),
	.takes_policy = true,
	.run = explain,
};
