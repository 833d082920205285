#include "policy/load/keys.h"

#include "policy/load/egress.h"
#include "policy/load/secret.h"
#include "policy/load/values.h"
#include "util/fail.h"
#include "util/parse/spelling.h"
#include "util/text.h"

#define AT(member) offsetof(struct policy, member)

static int parse_key_name(struct setting *value);

/* An MCP server is an object, which layer.c reads. This is reached only for any other kind of value. */
static int value_mcp_server(struct setting *value)
{
	(void)value;
	return fail("expected an object with a name, and a command or a url");
}

/* clang-format off */
static const struct policy_key keys[] = {
	{ "extends", KEY_BASE, KEY_FILES_ONLY, 0, "PROFILE",
	  "the profile to start from", value_name },
	{ "root", KEY_CHOICE, 0, AT(root), "read-only|ephemeral|writable",
	  "the root file system; what is written to an ephemeral one is dropped at exit", NULL },
	{ "project", KEY_TEXT, KEY_HOST_PATH | KEY_NOT_PROJECT, AT(project), "DIR",
	  "the directory to work in", NULL },
	{ "project-mode", KEY_CHOICE, KEY_LOCKED, AT(project_mode), "read-only|review|write|direct",
	  "how the project is shown: under review, changes wait for sandbox apply; direct is a plain, looser bind", NULL },
	{ "home", KEY_CHOICE, KEY_JAIL_ONLY, AT(home), "private|cow",
	  "an empty home, or the real one, copy-on-write and without most dot files", NULL },
	{ "name", KEY_TEXT, KEY_LOCKED, AT(name), "NAME",
	  "a sandbox that keeps its state between runs", value_name },
	{ "ro", KEY_GRANTS, KEY_HOST_PATH, AT(ro), "PATH",
	  "a further host path, read-only", NULL },
	{ "rw", KEY_GRANTS, KEY_HOST_PATH | KEY_LOCKED, AT(rw), "PATH",
	  "a further host path, writable", NULL },
	{ "mask", KEY_RESTRICTIONS, 0, AT(mask), "GLOB",
	  "files that read as empty", value_glob },
	{ "unmask", KEY_GRANTS, 0, AT(unmask), "GLOB",
	  "files that are not masked after all", value_glob },
	{ "protect", KEY_RESTRICTIONS, 0, AT(protect), "GLOB",
	  "files that cannot be changed", value_glob },
	{ "unprotect", KEY_GRANTS, 0, AT(unprotect), "GLOB",
	  "files that are not protected after all", value_glob },
	{ "env", KEY_GRANTS, 0, AT(env), "NAME[=VALUE]",
	  "an environment variable to pass on or to set", value_variable },
	{ "network", KEY_CHOICE, KEY_LOCKED, AT(network), "none|open",
	  "whether anything but what is allowed may leave", NULL },
	{ "allow", KEY_GRANTS, KEY_LOCKED, AT(allow), "HOST[:PORT]",
	  "a host, *.DOMAIN, CIDR or @GROUP that may be reached", value_destination },
	{ "deny", KEY_RESTRICTIONS, 0, AT(deny), "HOST[:PORT]",
	  "a host, *.DOMAIN, CIDR or @GROUP that may not be reached, whatever allows it", value_destination },
	{ "publish", KEY_GRANTS, KEY_JAIL_ONLY | KEY_LOCKED, AT(publish), "[HOSTPORT:]PORT",
	  "a port of the jail that the host may reach", value_published_port },
	{ "host-port", KEY_GRANTS, KEY_LOCKED, AT(host_port), "PORT",
	  "a port on the host's loopback that may be reached", value_port },
	{ "secret", KEY_GRANTS, KEY_LOCKED, AT(secret), "VAR=https://HOST[:PORT]",
	  "a host variable that is sent to HOST but never enters the sandbox", value_secret },
	{ "mcp", KEY_GRANTS, KEY_FILES_ONLY | KEY_LOCKED, AT(mcp), "SERVER",
	  "an MCP server that may be used: a name, and a command or a url", value_mcp_server },
	{ "git-push", KEY_GRANTS, KEY_LOCKED, AT(git_push), "REMOTE[:GLOB]",
	  "a git remote to use with the host's credentials, and the branches that may change", value_git_push },
	{ "sign", KEY_SWITCH, KEY_LOCKED, AT(sign), "false|true",
	  "sign git commits and tags on the host, with a key that stays outside", NULL },
	{ "capabilities", KEY_GRANTS, 0, AT(capabilities), "NAME",
	  "a capability to keep, if the engine also grants it", value_capability },
	{ "permit", KEY_GRANTS, KEY_LOCKED, AT(permit), "privileged|host-pid|host-ipc|host-uts|keep-groups",
	  "something that an engine may ask for without being refused", NULL },
	{ "memory", KEY_LIMIT, 0, AT(memory), "SIZE",
	  "the most memory, such as 2G", value_size },
	{ "cpus", KEY_LIMIT, 0, AT(cpus), "NUMBER",
	  "the most processor time, such as 1.5", value_cpus },
	{ "pids", KEY_LIMIT, 0, AT(pids), "COUNT",
	  "the most processes and threads", value_count },
	{ "scratch-size", KEY_LIMIT, 0, AT(scratch_size), "SIZE",
	  "the size of each scratch directory, such as 1G", value_size },
	{ "disk", KEY_LIMIT, 0, AT(disk), "SIZE",
	  "the most that the sandbox may add to the project, such as 10G", value_size },
	{ "caches", KEY_SWITCH, KEY_JAIL_ONLY, AT(caches), "false|true",
	  "keep the project's package and compiler caches between runs", NULL },
	{ "cache-size", KEY_LIMIT, KEY_JAIL_ONLY, AT(cache_size), "SIZE",
	  "the size above which those caches are emptied, such as 10G", value_size },
	{ "timeout", KEY_LIMIT, 0, AT(timeout), "DURATION",
	  "the longest run, such as 90m", value_duration },
	{ "nested", KEY_SWITCH, 0, AT(nested), "false|true",
	  "permit user namespaces inside, for a browser's or an agent's own sandbox", NULL },
	{ "isolation", KEY_CHOICE, 0, AT(isolation), "vm|namespaces",
	  "what stands between the sandbox and the host", NULL },
	{ "vm-kernel", KEY_TEXT, KEY_HOST_PATH | KEY_JAIL_ONLY, AT(vm_kernel), "FILE",
	  "the guest's kernel, in place of the host's", NULL },
	{ "vm-disk-size", KEY_LIMIT, KEY_JAIL_ONLY, AT(vm_disk_size), "SIZE",
	  "the most that a guest may add to its system, such as 16G", value_size },
	{ "delegate", KEY_GRANTS, KEY_FILES_ONLY | KEY_NOT_PROJECT, AT(delegate), "KEY",
	  "a key that annotations may loosen", parse_key_name },
};
/* clang-format on */

const struct policy_keys policy_keys = { keys, array_count(keys) };

const struct policy_key *policy_key_find(const char *name)
{
	array_each (key, keys)
		if (streq(key->name, name))
			return key;
	return NULL;
}

const struct policy_key *policy_key_require(const char *name)
{
	const struct policy_key *found = policy_key_find(name);
	struct strings names = { 0 };

	if (found)
		return found;
	array_each (key, keys)
		list_push(&names, key->name);

	const char *nearest = spelling_nearest(name, names);
	return nearest ? fail_null("unknown key \"%.64s\"; the nearest is \"%s\"", name, nearest)
		       : fail_null("unknown key \"%.64s\"; \"man agent-runc.json\" lists the keys", name);
}

static int parse_key_name(struct setting *value)
{
	const struct policy_key *key = policy_key_require(value->text);

	if (!key)
		return -1;
	return key->traits & KEY_FILES_ONLY ? fail("no annotation can set that key") : 0;
}

bool policy_key_is_list(const struct policy_key *key)
{
	return key->kind == KEY_GRANTS || key->kind == KEY_RESTRICTIONS;
}

struct strings policy_key_choices(const struct policy_key *key)
{
	return strchr(key->syntax, '|') ? strings_split(key->syntax, "|") : (struct strings){ 0 };
}

bool policy_key_has_choice(const struct policy_key *key, const char *text)
{
	return strings_contain(policy_key_choices(key), text);
}

static int parse_value(const struct policy_key *key, struct setting *value)
{
	struct strings choices = policy_key_choices(key);

	for (size_t i = 0; i < choices.count; i++) {
		if (streq(choices.items[i], value->text)) {
			value->number = i;
			return 0;
		}
	}
	if (choices.count)
		return fail("expected one of %s", strings_join(choices, ", "));
	if (!*value->text)
		return fail("expected %s", key->syntax);
	return key->parse ? key->parse(value) : 0;
}

int policy_key_parse(const struct policy_key *key, struct setting *value)
{
	if (parse_value(key, value) < 0)
		return fail_within("bad value \"%.64s\" for %s", value->text, key->name);
	return 0;
}

bool policy_key_loosens(const struct policy_key *key, const struct policy *policy, const struct setting *value)
{
	const void *member = (const char *)policy + key->member;
	const struct setting *old = member;

	switch (key->kind) {
	case KEY_CHOICE:
	case KEY_SWITCH:
		return value->number > old->number;
	case KEY_LIMIT:
		return old->number && value->number > old->number;
	case KEY_TEXT:
		return !streq(value->text, old->text);
	case KEY_GRANTS:
		return !settings_find(*(const struct settings *)member, value->text);
	case KEY_RESTRICTIONS:
		return false;
	case KEY_BASE:
		break;
	}
	return true;
}

void policy_key_set(const struct policy_key *key, struct policy *policy, const struct setting *value)
{
	void *member = (char *)policy + key->member;

	if (policy_key_is_list(key))
		list_push((struct settings *)member, *value);
	else if (key->kind != KEY_BASE)
		*(struct setting *)member = *value;
}

void policy_key_tighten(const struct policy_key *key, struct policy *policy, const char *layer)
{
	void *member = (char *)policy + key->member;

	if (policy_key_is_list(key))
		*(struct settings *)member = (struct settings){ 0 };
	else
		*(struct setting *)member = (struct setting){ .layer = layer };
}
