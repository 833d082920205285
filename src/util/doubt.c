#include "util/doubt.h"

#include <errno.h>
#include <stdio.h>

#include "util/fail.h"

static struct {
	int cause;
	char path[FAIL_MESSAGE_MAX / 2];
} first;

int doubt_note(const char *path)
{
	if (!first.cause &&
	    (errno == EIO || errno == ENOMEM || errno == EMFILE || errno == ENFILE || errno == ETIMEDOUT)) {
		first.cause = errno;
		snprintf(first.path, sizeof(first.path), "%s", path);
	}
	return -1;
}

int doubt_check(void)
{
	if (!first.cause)
		return 0;
	errno = first.cause;
	return fail_errno("cannot tell what to guard without a look at %s", first.path);
}

void doubt_forget(void)
{
	first.cause = 0;
}
