#include "cli/command.h"
#include "policy/docker_allow.h"

enum {
	EXIT_EXEC_FAILED = 255 /* as in runc */
};

struct identity {
	opt_u32 uid, gid;
};
struct gids LIST(uint32_t);

struct options {
	struct exec_options exec;
	const char *process_file, *cwd, *selinux_label, *apparmor_profile;
	struct strings env, capabilities;
	struct identity user;
	struct gids additional_gids;
	opt_bool terminal, no_new_privileges;
};

/* UINT32_MAX is refused, because the kernel takes it to mean "leave the id unchanged". */
static int parse_id(const char *text, opt_u32 *id)
{
	uint64_t number;

	if (!text_to_number(text, UINT32_MAX - 1, &number))
		return fail("expected a numeric id");
	*id = (opt_u32){ (uint32_t)number, true };
	return 0;
}

static int parse_user(const char *text, void *member)
{
	struct identity *user = member;
	char *gid = arena_strdup(text);
	const char *uid = strsep(&gid, ":");

	if (parse_id(uid, &user->uid) < 0)
		return -1;
	return gid ? parse_id(gid, &user->gid) : 0;
}

static int parse_additional_gid(const char *text, void *member)
{
	opt_u32 gid;

	if (parse_id(text, &gid) < 0)
		return -1;
	list_push((struct gids *)member, gid.value);
	return 0;
}

static const struct flag flags[] = {
	FLAG(options, process_file, "process", 'p', "FILE", "take the process, with its command, from this JSON file"),
	FLAG(options, terminal, "tty", 't', NULL, "give it a terminal"),
	FLAG(options, exec.process.detach, "detach", 'd', NULL, "return once the process has started"),
	FLAG(options, cwd, "cwd", 0, "DIR", "its working directory in the container"),
	FLAG(options, env, "env", 'e', "NAME=VALUE", "set a variable; repeat for more"),
	FLAG_AS(parse_user, options, user, "user", 'u', "UID[:GID]", "run it as this user"),
	FLAG_AS(parse_additional_gid, options, additional_gids, "additional-gids", 'g', "GID",
		"add a group; repeat for more"),
	FLAG(options, capabilities, "cap", 'c', "CAP_NAME",
	     "add a capability, if the profile allows it; repeat for more"),
	FLAG(options, no_new_privileges, "no-new-privs", 0, NULL, "let no program that it runs gain privileges"),
	FLAG(options, selinux_label, "process-label", 0, "LABEL", "its SELinux label"),
	FLAG(options, apparmor_profile, "apparmor", 0, "PROFILE", "its AppArmor profile"),
	FLAG(options, exec.cgroups, "cgroup", 0, "[CONTROLLER:]PATH",
	     "join this existing cgroup below the container's; on cgroup v1, repeat for each controller"),
	FLAG(options, exec.ignore_paused, "ignore-paused", 0, NULL, "wait in a paused container, and do not fail"),
	PROCESS_FLAGS(options, exec.process),
};

/* Reads the process from --process, or else copies the container's first process. */
static int base_process(const struct call *call, struct container *container, struct oci_process *process)
{
	const struct options *options = call->options;
	const char *const *command = call->args.items + 1;

	if (streq(*command, "--"))
		command++;
	if (options->process_file && *command)
		return fail("exec takes either a command or --process, not both");
	if (options->process_file)
		return flag_read_json(&oci_process_type, options->process_file, process);
	if (!*command)
		return fail("exec needs a command after the container's id, or --process");

	const struct oci_config *config = container_config(container);
	if (!config)
		return -1;
	if (!config->process)
		return fail("the container has no process to take settings from; pass --process");

	/* Encoding and decoding makes a deep copy, so that the flags do not change the config's lists. */
	if (json_decode(&oci_process_type, json_encode(&oci_process_type, config->process, JSON_COMPACT), process) < 0)
		return -1;
	process->args = strings_from(command);
	process->terminal = false;
	process->console_size = NULL;
	return 0;
}

static void add_capability(struct oci_process *process, const char *name)
{
	if (!process->capabilities)
		process->capabilities = arena_new(struct oci_capabilities);

	struct oci_capabilities *sets = process->capabilities;
	list_push(&sets->bounding, name);
	list_push(&sets->effective, name);
	list_push(&sets->permitted, name);
	/* The inheritable set never grows here (CVE-2022-29162), and the ambient one must lie within it. */
	if (strings_contain(sets->inheritable, name))
		list_push(&sets->ambient, name);
}

static void apply_flags(const struct options *options, struct oci_process *process)
{
	if (options->terminal.set)
		process->terminal = options->terminal.value;
	if (options->no_new_privileges.set)
		process->no_new_privileges = options->no_new_privileges.value;
	if (options->user.uid.set)
		process->user.uid = options->user.uid.value;
	if (options->user.gid.set)
		process->user.gid = options->user.gid.value;
	if (options->cwd)
		process->cwd = options->cwd;
	if (options->selinux_label)
		process->selinux_label = options->selinux_label;
	if (options->apparmor_profile)
		process->apparmor_profile = options->apparmor_profile;

	list_append(&process->env, options->env);
	list_append(&process->user.additional_gids, options->additional_gids);
	list_each (name, options->capabilities)
		add_capability(process, *name);
}

static int exec(struct call *call, struct container *container)
{
	const struct options *options = call->options;
	struct oci_process process = { 0 };

	if (base_process(call, container, &process) < 0)
		return -1;
	if (process.args.count && streq(process.args.items[0], DOCKER_ALLOW_COMMAND))
		return docker_allow_serve(container);
	apply_flags(options, &process);
	return container_exec(container, &process, &options->exec);
}

const struct subcommand exec_command = {
	.name = "exec",
	.usage = "ID [COMMAND [ARGUMENT...]]",
	.summary = "run another process in a container",
	.details = "Runs COMMAND in a container, with the settings of its first process unless flags change "
		   "them. The container's sandbox holds for it too. Flags come before ID.\n"
		   "Unless detached, it exits as the process did (128+N for signal N), or with 255 if that "
		   "could not be started.",
	COMMAND_FLAGS(options, flags),
	.order = FLAGS_FIRST,
	.min_args = 1,
	.max_args = ARGS_ANY,
	.enters_container = true,
	.failure_code = EXIT_EXEC_FAILED,
	.run_on = exec,
};
