/* Any bytes serve as an /etc/passwd, and a home found there is a whole field of a line with that very id. */
#include "linux/passwd.h"

#include <stdlib.h>
#include <string.h>

#include "util/arena.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	void *mark = arena_mark();
	const char *home = passwd_find_home((struct bytes){ (char *)data, size }, 0);

	if (home && (!*home || strpbrk(home, ":\r\n") || !memmem(data, size, home, strlen(home)) ||
		     !memmem(data, size, "0:", 2)))
		abort();
	arena_release(mark);
	return 0;
}
