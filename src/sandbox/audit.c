#include "sandbox/audit.h"

#include <fcntl.h>

#include "audit/files.h"
#include "audit/redact.h"
#include "sandbox/engine_user.h"
#include "sandbox/features.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/copy.h"
#include "util/path.h"
#include "util/text.h"

static const struct oci_audit *audit_of(const struct container *container)
{
	const struct oci_config *config = container->config;

	return config && config->sandbox.audit.directory ? &config->sandbox.audit : NULL;
}

int audit_open(const struct container *container, int *log)
{
	const struct oci_audit *audit = audit_of(container);

	*log = -1;
	if (!audit)
		return 0;
	*log = audit_files_open(audit->directory, container->record.created, container->id);
	return *log < 0 ? fail_within("audit log") : 0;
}

int audit_record(const struct container *container, enum audit_room room, struct audit_event event)
{
	cleanup_fd int log = -1;

	event.id = container->id;
	if (audit_open(container, &log) < 0)
		return -1;
	return log < 0 ? 0 : audit_write(log, room, event);
}

static struct audit_event describe(const char *event, const struct oci_process *process)
{
	return (struct audit_event){
		.event = event,
		.command = redact_command(process->args, process->env),
		.uid = { process->user.uid, true },
	};
}

/* A failure here stops the launch: what cannot be recorded does not run. */
static int record_start(struct launch *launch)
{
	const struct container *container = launch->container;
	const struct oci_audit *audit = audit_of(container);
	if (!audit)
		return 0;

	struct audit_event event = describe("start", container->config->process);
	event.profile = container->config->sandbox.profile;
	list_each (change, audit->changes) {
		const char *what = streq(change->key, "env") ? redact_assignment(change->what) : change->what;

		list_push(&event.changes, (struct oci_change){ change->key, change->layer, what });
	}
	return audit_record(container, AUDIT_ROOM_ALL, event);
}

static int record_exec(struct launch *launch)
{
	if (!audit_of(launch->container))
		return 0;
	return audit_record(launch->container, AUDIT_ROOM_EXEC, describe("exec", launch->process));
}

struct log_copy {
	const struct container *container;
	int original;
};

static int copy_log(void *context)
{
	const struct log_copy *copy = context;
	const struct container *container = copy->container;
	const char *directory = path_join(container->config->sandbox.engine_user.directory, "audit");

	cleanup_fd int log = audit_files_open(directory, container->record.created, container->id);
	if (log < 0)
		return -1;
	if (fcntl(log, F_SETFL, 0) < 0 || copy_content(copy->original, log) < 0)
		return fail_errno("copy the audit log to %s", directory);
	return audit_files_prune_due(log) ? audit_files_prune(directory) : 0;
}

/* Root's log stays where the project's owner cannot change it. */
static int copy_for_engine_user(const struct container *container, int log)
{
	if (!container->config->sandbox.engine_user.directory)
		return 0;

	cleanup_fd int original = open(arena_printf("/proc/self/fd/%d", log), O_RDONLY | O_CLOEXEC);
	if (original < 0)
		return fail_errno("read the audit log");
	return engine_user_call(container->config, copy_log, &(struct log_copy){ container, original });
}

/* Also removes old logs now and then. */
static void record_exit(const struct container *container)
{
	const struct audit_event event = { .id = container->id, .event = "exit", .status = container->exit_code };
	cleanup_fd int log = -1;

	if (!audit_of(container) || container->never_spawned)
		return;

	/* A start that could not open the log has reported that already. */
	if (audit_open(container, &log) < 0 && !container->record.pid)
		return;
	if (log < 0 || audit_write(log, AUDIT_ROOM_ALL, event) < 0 || copy_for_engine_user(container, log) < 0 ||
	    (audit_files_prune_due(log) && audit_files_prune(audit_of(container)->directory) < 0))
		warning("%s", fail_message());
}

const struct feature audit_feature = {
	.launch[STAGE_BUILDING] = record_start,
	.launch[STAGE_EXEC] = record_exec,
	.teardown[TEARDOWN_ENDED] = record_exit,
};
