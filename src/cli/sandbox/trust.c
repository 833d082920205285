#include "policy/load/trust.h"

#include <stdio.h>

#include "cli/command.h"
#include "policy/load/layer.h"
#include "util/path.h"
#include "util/text.h"

/* From the parsed file, since comments and control characters can make the text look like another. */
static void print_settings(const struct layer *layer)
{
	if (layer->extends)
		printf("  extends=%s\n", layer->extends);
	list_each (entry, layer->entries)
		printf("  %s=%s%s\n", entry->key->name, text_printable(entry->value.text),
		       entry->key->traits & KEY_NOT_PROJECT ? " (never taken from a project's file)" : "");
}

static int trust(struct call *call)
{
	struct sensitive sensitive = { .state_root = call->globals.root };
	const char *project = project_check(call->args.count ? call->args.items[0] : ".", &sensitive);
	struct bytes text;

	if (!project || project_file_read(project, &text) < 0)
		return -1;
	if (!text.data)
		return fail("there is no " PROJECT_FILE " in %s; \"agent-runc init\" writes one", project);

	struct layer layer = { .name = path_join(project, PROJECT_FILE), .directory = project };
	if (layer_read_file(&layer, text) < 0 || project_trust(project, text) < 0)
		return -1;

	printf("Trusting %s until it changes.\n", text_printable(layer.name));
	print_settings(&layer);
	return 0;
}

const struct subcommand trust_command = {
	.name = "trust",
	.usage = "[DIR]",
	.summary = "let a project's policy file loosen the sandbox",
	.details = "Records the content of " PROJECT_FILE " in DIR, or the current directory, and prints what it "
		   "sets. Until then, and again after any change to it, the file only tightens the policy. The "
		   "record is yours alone: for an engine that runs as root, run this as root.",
	.max_args = 1,
	.run = trust,
};
