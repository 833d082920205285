/* The project: its masks and protection, and the sandbox that keeps its changes for review. */
#include "guard/cover.h"
#include "linux/labels.h"
#include "sandbox/features.h"
#include "sandbox/project/guarding.h"
#include "sandbox/project/keeping.h"
#include "sandbox/project/sentry.h"
#include "util/cleanup.h"
#include "util/clock.h"
#include "util/fail.h"

static int sentry_timer = -1;

static int prepare(struct launch *launch)
{
	if (keeping_begin(launch->container) < 0)
		return -1;
	return guarding_begin(launch->container);
}

static int mount_guards(struct launch *launch)
{
	return cover_apply(launch->root, &launch->config->sandbox.guards, labels_for_mounts(launch->config));
}

static int on_sentry_due(struct launch *launch)
{
	close_fd(&sentry_timer);
	return sentry_start(launch);
}

/* In the foreground the sentry starts late, so that a short command does not pay for it. It catches up then. */
static int schedule_sentry(struct launch *launch)
{
	const struct timespec delay = { .tv_nsec = 50L * 1000 * 1000 };

	if (launch->options->detach)
		return sentry_start(launch);

	sentry_timer = clock_timer(CLOCK_MONOTONIC, delay, (struct timespec){ 0 });
	if (sentry_timer < 0)
		return fail_errno("set a timer");
	launch_watch(launch, &sentry_timer, on_sentry_due);
	return 0;
}

static void finish(const struct container *container)
{
	guarding_end(container);
	keeping_end(container);
}

const struct feature project_feature = {
	.launch[STAGE_PREPARE] = prepare,
	.launch[STAGE_MOUNTED] = mount_guards,
	.launch[STAGE_PUBLISHED] = schedule_sentry,
	.teardown[TEARDOWN_ENDED] = finish,
};
