/* Lets an exec work as another user than the first process's: it can write the project, and has a home to write. */
#include <sys/ioctl.h>
#include <sys/statvfs.h>

#include "container/store.h"
#include "linux/mount/root_path.h"
#include "linux/passwd.h"
#include "linux/procfs.h"
#include "project/view/protocol.h"
#include "sandbox/features.h"
#include "util/cleanup.h"
#include "util/text.h"

/* A view that another mount hides, or that has failed, is of no use to the exec anyway. */
static void share_views(int root, struct oci_mounts mounts)
{
	list_each (mount, mounts) {
		if (!streq(mount->type, MOUNT_TYPE_VIEW))
			continue;

		cleanup_fd int view = root_path_open_plain(root, mount->destination, O_RDONLY | O_DIRECTORY);
		if (view >= 0)
			ioctl(view, VIEW_IOCTL_SHARE);
	}
}

static bool is_on_writable_mount(int root, const char *path)
{
	cleanup_fd int directory = root_path_open(root, path, O_PATH | O_DIRECTORY);
	struct statvfs status;

	return directory >= 0 && fstatvfs(directory, &status) == 0 && !(status.f_flag & ST_RDONLY);
}

/* A HOME that the exec itself has chosen stays. */
static void choose_home(int root, struct oci_process *process, const struct oci_process *first)
{
	const char *given = strings_value(process->env, "HOME"), *own = passwd_home(root, process->user.uid);

	if (!text_empty(given) && !streq(given, "/") && !streq(given, own) &&
	    !streq(given, strings_value(first->env, "HOME")))
		return;
	list_push(&process->env, arena_printf("HOME=%s", own && is_on_writable_mount(root, own) ? own : "/tmp"));
}

static int admit_user(struct launch *launch)
{
	const struct oci_config *config = launch->config;

	if (!config->sandbox.profile || launch->process->user.uid == config->process->user.uid)
		return 0;

	cleanup_fd int root = procfs_open_link(launch->container->record.pid, "root", O_PATH);
	if (root < 0)
		return -1;
	share_views(root, config->mounts);
	if (config->root->readonly)
		choose_home(root, launch->process, config->process);
	return 0;
}

const struct feature exec_user_feature = {
	.launch[STAGE_EXEC] = admit_user,
};
