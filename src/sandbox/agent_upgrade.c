#include "sandbox/agent_upgrade.h"

#include "audit/audit.h"
#include "audit/files.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/copy.h"
#include "util/path.h"
#include "util/text.h"
#include "util/untrusted.h"

struct users {
	bool this_project, others;
};

/* The first line of a log lists what the policy did, in the words of the version that wrote it. */
static void note_user(const struct oci_agent *agent, struct bytes log, struct users *users)
{
	struct audit_event start = { 0 };
	bool used = false, is_this_project = false, has_project = false;

	log.size = strcspn(log.data, "\n");
	log.data[log.size] = '\0';
	if (json_decode(&audit_event_type, log, &start) < 0)
		return;
	list_each (change, start.changes) {
		const char *what = change->what ?: "", *project = text_after(what, "the project is ");

		used |= strstr(what, arena_printf(" is kept in %s/", agent->former_store)) != NULL;
		has_project |= project != NULL;
		is_this_project |=
			project && agent->project && text_after(project, arena_printf("%s, ", agent->project));
	}
	if (used && (is_this_project || (!has_project && !agent->project)))
		users->this_project = true;
	else if (used)
		users->others = true;
}

static int find_users(const struct oci_sandbox *sandbox, struct users *users)
{
	struct strings names;
	struct bytes log;

	if (!sandbox->audit.directory)
		return 0;

	cleanup_fd int logs = dir_open_private(sandbox->audit.directory);
	if (logs < 0 || audit_files_list(logs, "", &names) < 0)
		return -1;
	list_each (name, names) {
		void *mark = arena_mark();
		int found = file_read_optional(logs, *name, 2 * (size_t)AUDIT_LOG_MAX, &log);

		if (found > 0)
			note_user(&sandbox->agent, log, users);
		arena_release(mark);
		if (found < 0)
			return -1;
	}
	return 0;
}

static int copy_directory(int from, const char *destination)
{
	cleanup_fd int to = dir_open_private(destination);

	if (to < 0)
		return -1;
	return copy_tree(from, to);
}

int agent_upgrade(const struct oci_sandbox *sandbox, const char *store)
{
	const struct oci_agent *agent = &sandbox->agent;
	struct users users = { 0 };

	cleanup_fd int former = open(agent->former_store, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (former < 0)
		return errno == ENOENT ? 0 : fail_errno("open %s", agent->former_store);
	if (find_users(sandbox, &users) < 0)
		return -1;
	if (!users.this_project)
		return 0;
	if (!users.others)
		return copy_directory(former, store);

	warning("the agent's state is now kept for each project; what several projects shared stays in %s, and you can "
		"copy from there to %s",
		agent->former_store, agent->store);
	if (!agent->transcripts)
		return 0;

	cleanup_fd int transcripts = untrusted_open(former, agent->transcripts, O_RDONLY | O_DIRECTORY);
	return transcripts < 0 ? 0 : copy_directory(transcripts, path_join(store, agent->transcripts));
}
