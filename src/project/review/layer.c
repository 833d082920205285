#include "project/review/layer.h"

#include <unistd.h>

#include "util/lock.h"
#include "util/look.h"
#include "util/path.h"

enum {
	IDLE_WAIT_MILLISECONDS = 20
};

bool layer_lock_if_idle(int layer)
{
	for (int waited = 0; waited < IDLE_WAIT_MILLISECONDS; waited++) {
		if (lock_try(layer) == 0)
			return true;
		usleep(1000);
	}
	return false;
}

bool layer_has_files(const char *layer, const char *directory)
{
	struct strings names;

	return look_list(AT_FDCWD, path_join(layer, directory), &names) < 0 || names.count;
}
