#include "sandbox/project/guarding.h"

#include "audit/audit.h"
#include "audit/files.h"
#include "container/store.h"
#include "guard/survey.h"
#include "guard/sweep.h"
#include "linux/labels.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/doubt.h"
#include "util/path.h"
#include "util/text.h"

enum {
	ACTIONS_TOLD_MAX = 20
};

static void tell(const struct sweep *sweep)
{
	for (size_t i = 0; i < sweep->actions.count && i < ACTIONS_TOLD_MAX; i++) {
		const struct sweep_action *action = &sweep->actions.items[i];

		warning("set aside %s (%s); it is kept as %s", action->path, action->reason, action->kept);
	}
	if (sweep->actions.count > ACTIONS_TOLD_MAX)
		warning("set aside %zu more, in %s", sweep->actions.count - ACTIONS_TOLD_MAX, sweep->directory);
}

static int record(const struct sweep *sweep)
{
	const struct baseline *baseline = sweep->baseline;
	struct audit_event event = {
		.id = baseline->id, .event = "guard", .action = "failed", .reason = sweep->failure
	};

	if (!sweep->actions.count && !sweep->failure)
		return 0;

	cleanup_fd int log = audit_files_open(baseline->audit, baseline->created, baseline->id);
	if (log < 0 || (sweep->failure && audit_write(log, AUDIT_ROOM_GUARD, event) < 0))
		return -1;

	event.action = "set-aside";
	list_each (action, sweep->actions) {
		event.path = action->path;
		event.kept = action->kept;
		event.reason = action->reason;
		if (audit_write(log, AUDIT_ROOM_GUARD, event) < 0)
			return -1;
	}
	return 0;
}

static int finish(const struct baseline *baseline, int fd)
{
	const struct oci_guards *guards = &baseline->guards;
	struct sweep sweep = {
		.baseline = baseline,
		.directory = arena_printf("%s/set-aside/%.19s_%.8s", path_parent(guards->store), baseline->created,
					  baseline->run),
	};

	if (!baseline_claim(fd))
		return 0;

	if (guards->reviewed)
		(void)survey_take(&(struct survey){ 0 }, guards, SURVEY_AHEAD);

	int swept = guards->reviewed ? 0 : sweep_project(&sweep);
	tell(&sweep);
	if (record(&sweep) < 0)
		warning("%s", fail_message());
	if (swept < 0)
		return fail("%s may hold files that the host would execute: %s", guards->trees.items[0], sweep.failure);
	if (baseline_remove(guards->store, baseline->run) < 0)
		warning("%s", fail_message());
	return 0;
}

static bool has_ended(const struct baseline *baseline)
{
	struct container container;

	enum record_result found = container_find(&container, baseline->root, baseline->id);
	if (found != RECORD_LOADED)
		return found == RECORD_ABSENT;

	bool ended = !streq(container.record.created, baseline->created) ||
		     container_status(&container) == CONTAINER_STOPPED;
	container_close(&container);
	return ended;
}

static bool overlap(const struct oci_guards *a, const struct oci_guards *b)
{
	list_each (first, a->trees)
		list_each (second, b->trees)
			if (path_below(*first, *second) || path_below(*second, *first))
				return true;
	return false;
}

/* What an unswept run left must not enter a new baseline, which would vouch for it. */
static int finish_if_ended(const struct oci_guards *guards, const char *run)
{
	struct baseline baseline;

	cleanup_fd int fd = baseline_open(&baseline, guards->store, run);
	if (fd < 0)
		return errno == ENOENT ? 0 : -1;

	int result = has_ended(&baseline) ? finish(&baseline, fd) : 0;
	if (overlap(guards, &baseline.guards))
		return result < 0 ? -1 : doubt_check();

	/* This start rests on nothing in another project. */
	if (result < 0)
		warning("%s", fail_message());
	doubt_forget();
	return 0;
}

static const char *run_name(const struct container *container)
{
	return baseline_run_name(container->id, container->record.created);
}

int guarding_begin(const struct container *container)
{
	const struct oci_sandbox *sandbox = &container->config->sandbox;
	struct baseline baseline = {
		.root = container->root,
		.id = container->id,
		.created = container->record.created,
		.audit = sandbox->audit.directory,
		.run = run_name(container),
		.guards = sandbox->guards,
	};
	struct strings runs;

	if (!sandbox->guards.store)
		return 0;
	if (doubt_check() < 0 || baseline_list(sandbox->guards.store, &runs) < 0)
		return -1;
	list_each (run, runs)
		if (finish_if_ended(&sandbox->guards, *run) < 0)
			return -1;
	if (baseline_take(&baseline, labels_for_mounts(container->config)) < 0)
		return -1;

	const char *copies = guarding_copies(container);
	if (copies && symlinkat(copies, container->dir, GUARD_COPIES_STATE) < 0)
		return fail_errno("create %s", store_path(container, GUARD_COPIES_STATE));
	return 0;
}

const char *guarding_copies(const struct container *container)
{
	const struct oci_guards *guards = &container->config->sandbox.guards;

	if (!guards->git_configs.count && !guards->git_excludes.count)
		return NULL;
	return baseline_copies(guards->store, run_name(container));
}

void guarding_end(const struct container *container)
{
	const struct oci_guards *guards = &container->config->sandbox.guards;
	struct baseline baseline;

	if (!guards->store || !container->record.created)
		return;

	doubt_forget();
	cleanup_fd int fd = baseline_open(&baseline, guards->store, run_name(container));
	if (fd < 0 ? errno != ENOENT : finish(&baseline, fd) < 0)
		warning("%s", fail_message());
}
