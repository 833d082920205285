#include "util/child.h"

#include <sys/wait.h>

/* This is smaller than PIPE_BUF, so it arrives whole or not at all. */
struct outcome {
	int result, error;
	char message[FAIL_MESSAGE_MAX];
};

struct job {
	int (*function)(void *context);
	void *context;
	bool closes_descriptors;
	int kept;
};

int descriptors_close_from(int first, const int *kept, size_t count)
{
	for (;;) {
		int next_kept = INT_MAX;

		for (size_t i = 0; i < count; i++)
			if (kept[i] >= first && kept[i] < next_kept)
				next_kept = kept[i];

		if (next_kept > first && close_range((unsigned)first, (unsigned)next_kept - 1, 0) < 0)
			return fail_errno("close inherited descriptors");
		if (next_kept == INT_MAX)
			return 0;
		first = next_kept + 1;
	}
}

static _Noreturn void run_job(const struct job *job, int report)
{
	const int kept[] = { job->kept, report };
	struct outcome outcome = { .result = -1 };

	if (!job->closes_descriptors || descriptors_close_from(0, kept, array_count(kept)) == 0)
		outcome.result = job->function(job->context);
	outcome.error = errno;
	snprintf(outcome.message, sizeof(outcome.message), "%s", fail_message());
	_exit(fd_write_all(report, &outcome, sizeof(outcome)) < 0);
}

static int start(const char *what, const struct job *job, pid_t *pid)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return fail_errno("start %s", what);
	cleanup_fd int reader = ends[0];
	cleanup_fd int writer = ends[1];

	*pid = fork();
	if (*pid < 0)
		return fail_errno("start %s", what);
	if (*pid == 0)
		run_job(job, writer);
	return take_fd(&reader);
}

int child_start(const char *what, int (*function)(void *context), void *context, int kept)
{
	return start(what, &(struct job){ function, context, .closes_descriptors = true, kept }, &(pid_t){ 0 });
}

int child_result(const char *what, int report)
{
	struct outcome outcome;

	if (TEMP_FAILURE_RETRY(read(report, &outcome, sizeof(outcome))) != sizeof(outcome)) {
		errno = ECHILD;
		return fail("%s ended before it had finished", what);
	}
	if (outcome.result < 0) {
		errno = outcome.error;
		fail_record("%s", outcome.message);
	}
	return outcome.result;
}

int child_call(const char *what, int (*function)(void *context), void *context)
{
	pid_t pid;

	cleanup_fd int report = start(what, &(struct job){ .function = function, .context = context }, &pid);
	if (report < 0)
		return -1;

	TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
	return child_result(what, report);
}
