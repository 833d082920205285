#include "policy/load/handover.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/pidfd.h>

#include "libocispec/record.h"
#include "libocispec/table.h"
#include "policy/host/engine.h"
#include "util/child.h"
#include "util/cleanup.h"

static const struct json_field fields[] = {
	JSON_FIELD(handover, format, "format", .required = true),
	JSON_FIELD(handover, profile, "profile", .required = true),
	JSON_FIELD(handover, preset, "preset"),
	JSON_FIELD(handover, flags, "flags"),
	JSON_FIELD(handover, directory, "directory", .required = true),
	JSON_FIELD(handover, variables, "variables"),
	JSON_FIELD(handover, home_files, "homeFiles"),
};
static const struct json_type type = JSON_OBJECT(handover, fields);
static const struct record_type record = { &type, .format = 1, JSON_COMPACT, .remedy = "run agent-jail again" };

struct removal {
	const char *path;
	int writer; /* a pidfd */
};

/* The file may hold a key, and the engine may fail before it starts the runtime. */
static int remove_after_writer(void *context)
{
	const struct removal *removal = context;

	setsid();
	TEMP_FAILURE_RETRY(poll(&(struct pollfd){ .fd = removal->writer, .events = POLLIN }, 1, -1));
	unlink(removal->path);
	_exit(EXIT_SUCCESS);
}

int handover_write(const char *path, struct handover *handover)
{
	cleanup_fd int self = pidfd_open(getpid(), 0);
	if (self < 0)
		return fail_errno("open a pidfd");

	cleanup_fd int remover =
		child_start("the handover's remover", remove_after_writer, &(struct removal){ path, self }, self);
	if (remover < 0)
		return -1;
	return record_save(&record, AT_FDCWD, path, handover);
}

/* Returns the source of the bind, or NULL if the config has none. */
static const char *remove_bind(struct oci_config *config)
{
	struct oci_mounts others = { 0 };
	const char *source = NULL;

	list_each (mount, config->mounts) {
		if (streq(mount->destination, HANDOVER_DESTINATION))
			source = mount->source;
		else
			list_push(&others, *mount);
	}
	if (source)
		config->mounts = others;
	return source;
}

int handover_take(struct oci_config *config, const char *bundle, bool starts, struct handover *handover)
{
	const char *path = remove_bind(config);
	struct stat status;

	if (!path)
		return 0;

	/* An image's VOLUME at that destination is a directory. */
	if (!engine_socket(config, bundle) || lstat(path, &status) < 0 || !S_ISREG(status.st_mode) ||
	    (status.st_mode & (S_IRWXG | S_IRWXO)))
		return fail("refusing the mount on " HANDOVER_DESTINATION
			    ", which only \"agent-jail --image\" may make; remove it");
	if (status.st_size == 0)
		return fail("a container of \"agent-jail --image\" starts only once; run agent-jail again");
	if (record_load(&record, AT_FDCWD, path, handover) != RECORD_LOADED)
		return fail_within("%s", path);

	/* The file itself stays, since Docker binds it again for each "docker cp". */
	if (starts && truncate(path, 0) < 0)
		return fail_errno("empty %s", path);
	list_each (variable, handover->variables)
		if (setenv(variable->key, variable->value ?: "", true) < 0)
			return fail_errno("set the variable %s", variable->key);
	return 0;
}
