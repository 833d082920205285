#include "util/descriptors.h"

#include <limits.h>
#include <unistd.h>

#include "util/fail.h"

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
