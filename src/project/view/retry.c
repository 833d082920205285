#include "project/view/retry.h"

#include <fcntl.h>

#include "project/view/content.h"
#include "project/view/fresh.h"
#include "util/clock.h"

#define KEPT_NANOSECONDS INT64_C(200000000)

enum {
	RETRIES_MAX = 16
};

static struct retry {
	pid_t thread; /* 0 for a free slot */
	int64_t since;
	struct handle *kept;
} retries[RETRIES_MAX];

static size_t next_slot, slots_used;

static void release_kept(struct retry *retry)
{
	if (retry->kept)
		handle_close(retry->kept);
	retry->kept = NULL;
}

static struct retry *find_retry(pid_t thread)
{
	if (slots_used)
		array_each (retry, retries)
			if (retry->thread == thread)
				return retry;
	return NULL;
}

void retry_expect(pid_t thread)
{
	struct retry *retry = find_retry(thread) ?: &retries[next_slot++ % RETRIES_MAX];

	release_kept(retry);
	slots_used += !retry->thread;
	*retry = (struct retry){ thread, clock_now(), NULL };
}

void retry_note_lookup(pid_t thread, struct node *node, const struct place *place)
{
	struct retry *retry = find_retry(thread);

	if (!retry || retry->kept || place->held || !S_ISREG(place_type(place)) || fresh_check(place, true) < 0)
		return;

	const int fd = content_open_source(place, O_PATH);
	if (fd >= 0)
		retry->kept = handle_adopt(node, fd, O_RDONLY);
}

bool retry_has_kept(pid_t thread, const struct node *node)
{
	const struct retry *retry = find_retry(thread);

	return retry && retry->kept && retry->kept->node == node;
}

bool retry_expire(void)
{
	if (!slots_used)
		return false;

	const int64_t now = clock_now();
	array_each (retry, retries) {
		if (!retry->thread || (now >= retry->since && now - retry->since < KEPT_NANOSECONDS))
			continue;
		release_kept(retry);
		retry->thread = 0;
		slots_used--;
	}
	return slots_used;
}
