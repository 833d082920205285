/* The commands init, trust and schema, which deal with a project's policy file. */
#include <stdio.h>

#include "cli/command.h"
#include "git/logins.h"
#include "policy/host/git.h"
#include "policy/load/layer.h"
#include "policy/load/schema.h"
#include "policy/load/trust.h"
#include "util/path.h"
#include "util/text.h"

/* The template sets nothing. It ends with an empty "env", so that any line above can be uncommented with its comma. */
static const char template[] =
	"// This project's agent-runc policy: JSON with comments. \"agent-runc --help\" lists every key.\n"
	"{\n"
	"  // What tightens the sandbox applies at once.\n"
	"  // \"project-mode\": \"read-only\",\n"
	"  // \"memory\": \"4G\",\n"
	"  // \"cpus\": 2,\n"
	"  // \"mask\": [\"secrets/\"],\n"
	"\n"
	"  // What loosens it applies once you have run \"agent-runc trust\" on the file as it stands.\n"
	"  // \"allow\": [\"api.example.com\"],\n"
	"  // \"ro\": [\"~/datasets\"],\n"
	"  // \"nested\": true,\n"
	"  \"env\": []\n"
	"}\n";

static int init(struct call *call)
{
	struct sensitive sensitive = { .state_root = call->globals.root };
	const char *project = project_check(call->args.count ? call->args.items[0] : ".", &sensitive);
	if (!project)
		return -1;

	const char *path = path_join(project, PROJECT_FILE);
	int written = output_new_file(path, template);
	if (written < 0 || project_mark(project) < 0)
		return -1;

	printf(written ? "Wrote %s.\n" : "Kept %s as it is.\n", text_printable(path));
	puts("A container that Podman starts from that directory, with no volume, gets it at /workspace.");
	return 0;
}

const struct subcommand init_command = {
	.name = "init",
	.usage = "[DIR]",
	.summary = "make a directory a project",
	.details = "Writes a commented " PROJECT_FILE " in DIR, or the current directory, unless there is one, "
		   "and marks the directory. When a local Podman starts a container from a marked directory "
		   "and binds no other, that directory is the project. The mark is kept outside it, so no "
		   "repository can bring one along. Marking a directory does not trust its file.",
	.max_args = 1,
	.run = init,
};

/* Prints the parsed settings and not the text, in which comments and control characters could mislead the user. */
static void print_settings(const struct layer *layer)
{
	if (layer->extends)
		printf("  extends=%s\n", layer->extends);
	list_each (entry, layer->entries)
		printf("  %s=%s%s\n", entry->key->name, text_printable(entry->value.text),
		       entry->key->traits & KEY_NOT_PROJECT ? " (never taken from a project's file)" : "");
}

struct trust_options {
	const char *remote;
};

static const struct flag trust_flags[] = {
	FLAG(trust_options, remote, "remote", 0, "NAME", "trust that git remote for git-push, and not the file"),
};

/* The repository's own transport settings are shown too, since they can run a program or reroute a connection. */
static int trust_remote(const char *project, const char *name)
{
	struct host_git_remote remote;
	struct host_git git;

	if (host_git_read(project, strings_of(project), &git) < 0 || host_git_find_remote(&git, name, &remote) < 0 ||
	    remote_trust(git.repository, name, remote.fingerprint) < 0)
		return -1;
	printf("Trusting %s at %s until it changes.\n", text_printable(name), text_printable(remote.shown));

	const struct git_settings transport = host_git_transport(git.local);
	list_each (setting, transport) {
		const char *value = streq(setting->name, "extraheader") ? "(hidden)" : setting->value;

		printf("  %s=%s\n", text_printable(git_text_without_logins(git_setting_key(setting))),
		       text_printable(git_text_without_logins(value ?: "true")));
	}
	return 0;
}

static int trust(struct call *call)
{
	struct sensitive sensitive = { .state_root = call->globals.root };
	const char *project = project_check(call->args.count ? call->args.items[0] : ".", &sensitive);
	const struct trust_options *options = call->options;
	struct bytes text;

	if (project && options->remote)
		return trust_remote(project, options->remote);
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
		   "record is yours alone: for an engine that runs as root, run this as root, unless you own the "
		   "project and are in the group of the engine's socket.",
	COMMAND_FLAGS(trust_options, trust_flags),
	.max_args = 1,
	.run = trust,
};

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
