#include "cli/command.h"
#include "libocispec/table.h"
#include "linux/passwd.h"

struct options {
	enum output_format format;
	bool quiet;
};

static const struct flag flags[] = {
	FLAG_AS(flag_format, options, format, "format", 'f', "table|json", "json is an array of states"),
	FLAG(options, quiet, "quiet", 'q', NULL, "print only the ids"),
};

struct states LIST(struct oci_state);

static const char *user_name(uid_t uid)
{
	struct passwd_users users = { 0 };

	/* If /etc/passwd cannot be read, the number names the user well enough. */
	(void)passwd_host_users(&users);
	list_each (user, users)
		if (user->uid == uid)
			return user->name;
	return arena_printf("#%u", uid);
}

/* One container that is damaged, or was deleted just now, does not hide the others. */
static int read_states(const char *root, struct states *states)
{
	struct strings ids = { 0 };

	if (container_list(root, &ids) < 0)
		return -1;

	/* Only its owner can open a state directory, so every container in it is the caller's. */
	const char *owner = user_name(geteuid());
	list_each (id, ids) {
		struct container container;
		enum record_result found = container_find(&container, root, *id);

		if (found == RECORD_LOADED) {
			struct oci_state state = container_state(&container);

			state.owner = owner;
			list_push(states, state);
			container_close(&container);
		} else if (found != RECORD_ABSENT) {
			warning("%s: %s", *id, fail_message());
		}
	}
	return 0;
}

static const char *cell(const char *text)
{
	return text_empty(text) ? "-" : text;
}

static void print_table(struct states states)
{
	struct output_rows rows = { 0 };

	list_push(&rows, strings_of("ID", "PID", "STATUS", "BUNDLE", "CREATED", "OWNER"));
	list_each (state, states)
		list_push(&rows, strings_of(state->id, arena_printf("%d", state->pid), state->status,
					    cell(state->bundle), cell(state->created), cell(state->owner)));
	output_table(rows);
}

static int list_containers(struct call *call)
{
	const struct options *options = call->options;
	struct states states = { 0 };

	if (read_states(call->globals.root, &states) < 0)
		return -1;

	if (options->quiet) {
		list_each (state, states)
			puts(text_printable(state->id));
	} else if (options->format == OUTPUT_JSON) {
		output_json(JSON_LIST_OF(&oci_state_type), &states, JSON_COMPACT);
	} else {
		print_table(states);
	}
	return 0;
}

const struct subcommand list_command = {
	.name = "list",
	.summary = "list containers",
	.details = "Lists the containers whose states are under the global --root. Docker and containerd use "
		   "roots of their own.",
	COMMAND_FLAGS(options, flags),
	.run = list_containers,
};
