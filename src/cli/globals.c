#include "cli/globals.h"

#include "container/container.h"
#include "policy/load/keys.h"

/* runc's --root DIR and the policy key "root" share a name. A misspelled choice must not be taken for a directory. */
static int parse_root(const char *text, void *member)
{
	const struct policy_key *key = policy_key_find("root");
	struct globals *globals = member;

	if (policy_key_has_choice(key, text)) {
		list_push(&globals->policy, (struct json_pair){ key->name, text });
		return 0;
	}
	if (*text && !strchr(text, '/') && access(text, F_OK) < 0)
		return fail("expected %s, or a directory; for a new one write ./%s", key->syntax, text);
	return flag_text(text, &globals->root);
}

static int parse_cgroup_manager(const char *text, void *member)
{
	static const enum cgroup_driver drivers[] = { CGROUP_DRIVER_CGROUPFS, CGROUP_DRIVER_SYSTEMD,
						      CGROUP_DRIVER_DISABLED };
	int index = flag_choose(text, strings_of("cgroupfs", "systemd", "disabled"));

	if (index < 0)
		return -1;
	*(enum cgroup_driver *)member = drivers[index];
	return 0;
}

static int parse_systemd_cgroup(const char *text, void *member)
{
	bool wanted;

	if (flag_switch(text, &wanted) < 0)
		return -1;
	return parse_cgroup_manager(wanted ? "systemd" : "cgroupfs", member);
}

static int check_rootless(const char *text, void *member)
{
	(void)member;
	if (flag_choose(text, strings_of("true", "false", "auto")) < 0)
		return -1;
	return 0;
}

static const struct flag table[] = {
	{ 0, parse_root, "root", 0, "DIR", "keep containers' states in DIR, which should be on a tmpfs" },
	FLAG(globals, log.path, "log", 0, "FILE", "append errors and warnings to FILE"),
	FLAG_AS(flag_format, globals, log.format, "log-format", 0, "text|json", "the form of those lines"),
	FLAG(globals, log.debug, "debug", 0, NULL, "also log what is being run, and what the policy changed"),
	FLAG_AS(parse_cgroup_manager, globals, cgroup_driver, "cgroup-manager", 0, "NAME",
		"who makes cgroups: cgroupfs (the default), systemd, or disabled for none"),
	FLAG_AS(parse_systemd_cgroup, globals, cgroup_driver, "systemd-cgroup", 0, NULL,
		"short for --cgroup-manager systemd; cgroupsPath is then SLICE:PREFIX:NAME"),
	{ 0, check_rootless, "rootless", 0, "true|false|auto",
	  "ignored, for compatibility with runc; it is always detected" },
	FLAG(globals, version, "version", 'v', NULL, "print the version"),
};

const struct flags global_flags = FLAGS(table);

/* An empty name is refused, so that --profile "$UNSET" does not select the default. */
static int parse_profile(const char *text, void *member)
{
	struct globals *globals = member;

	globals->profile = text;
	globals->profile_is_flag = true;
	return *text ? 0 : fail("expected a name");
}

struct flags policy_flags(void)
{
	struct LIST(struct flag) flags = { 0 };

	list_push(&flags, (struct flag){ 0, parse_profile, "profile", 0, "NAME",
					 "agent (the default), lockdown, compat, oci, or one of your own" });
	list_each (key, policy_keys)
		if (!(key->traits & KEY_FILES_ONLY))
			list_push(&flags,
				  (struct flag)FLAG_AS(NULL, globals, policy, key->name, 0,
						       key->kind == KEY_SWITCH ? NULL : key->syntax, key->help));
	return (struct flags){ flags.items, flags.count };
}

int globals_complete(struct globals *globals, const char *program)
{
	if (!globals->profile)
		globals->profile = text_after(program, "agent-runc-");
	if (!globals->profile)
		globals->profile = "agent";

	if (!globals->root)
		globals->root = container_default_root();
	if (globals->root[0] == '/')
		return 0;

	const char *here = path_real(".");
	if (!here)
		return -1;
	globals->root = path_join(here, globals->root);
	return 0;
}
