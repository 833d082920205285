#include "project/key.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "util/arena.h"
#include "util/fail.h"
#include "util/hash.h"

/* The device number is left out, since it may change at a reboot. */
const char *project_key(const char *real_path)
{
	struct statx status;
	const char *identity = real_path;

	if (statx(AT_FDCWD, real_path, 0, STATX_INO | STATX_BTIME, &status) < 0)
		return fail_errno_null("look at %s", real_path);
	if ((status.stx_mask & STATX_BTIME) && status.stx_btime.tv_sec)
		identity = arena_printf("%ju %jd.%u", (uintmax_t)status.stx_ino, (intmax_t)status.stx_btime.tv_sec,
					status.stx_btime.tv_nsec);
	return arena_printf("%016" PRIx64, hash_text(HASH_START, identity));
}
