/* Each line is an option. However they are mixed, the last word on read-only holds, and none is lost or split. */
#include "linux/mount/options.h"

#include <stdlib.h>

#include "util/arena.h"
#include "util/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	void *mark = arena_mark();
	struct oci_mount mount = { .options = strings_split(arena_copy(data, size), "\n") };
	struct mount_options options = mount_options_parse(&mount);
	struct strings known = mount_option_names();
	bool read_only = false;
	size_t passed = 0;

	list_each (option, mount.options) {
		if (streq(*option, "ro") || streq(*option, "rro"))
			read_only = true;
		if (streq(*option, "rw") || streq(*option, "rrw"))
			read_only = false;

		if (passed < options.data.count && options.data.items[passed] == *option)
			passed++;
		else if (!strings_contain(known, *option) && !text_after(*option, "x-"))
			abort();
	}
	if (passed != options.data.count || mount_is_read_only(&mount) != read_only ||
	    mount_is_bind(&mount) != !!(options.traits & MOUNT_BIND))
		abort();

	arena_release(mark);
	return 0;
}
