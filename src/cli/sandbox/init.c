#include <fcntl.h>
#include <stdio.h>

#include "cli/command.h"
#include "policy/load/trust.h"
#include "util/cleanup.h"
#include "util/path.h"
#include "util/text.h"

/* It sets nothing. Its last line has no comma, so that any line above can be switched on as it stands. */
static const char template[] =
	"// This project's agent-runc policy: JSON with comments. \"agent-runc --help\" lists every key.\n"
	"{\n"
	"  // What tightens the sandbox applies at once.\n"
	"  // \"project-mode\": \"read-only\",\n"
	"  // \"memory\": \"4G\",\n"
	"  // \"cpus\": 2,\n"
	"  // \"mask\": [\"secrets/\"],\n"
	"\n"
	"  // What loosens it applies once you have run \"agent-runc trust\" on the file as it stands.\n"
	"  // \"allow\": [\"api.example.com\"],\n"
	"  // \"ro\": [\"~/datasets\"],\n"
	"  // \"nested\": true,\n"
	"  \"env\": []\n"
	"}\n";

/* Returns whether it did. It never touches a file that is there, nor follows a link. */
static int write_template(const char *path)
{
	cleanup_fd int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

	if (fd < 0)
		return errno == EEXIST ? 0 : fail_errno("create %s", path);
	if (fd_write_all(fd, template, strlen(template)) < 0) {
		fail_record_errno("write %s", path);
		unlink(path);
		return -1;
	}
	return 1;
}

static int init(struct call *call)
{
	struct sensitive sensitive = { .state_root = call->globals.root };
	const char *project = project_check(call->args.count ? call->args.items[0] : ".", &sensitive);
	if (!project)
		return -1;

	const char *path = path_join(project, PROJECT_FILE);
	int written = write_template(path);
	if (written < 0 || project_mark(project) < 0)
		return -1;

	printf(written ? "Wrote %s.\n" : "Kept %s as it is.\n", text_printable(path));
	puts("A container that Podman starts from that directory, with no volume, gets it at /workspace.");
	return 0;
}

const struct subcommand init_command = {
	.name = "init",
	.usage = "[DIR]",
	.summary = "make a directory a project",
	.details = "Writes a commented " PROJECT_FILE " in DIR, or the current directory, unless there is one, "
		   "and marks the directory. When a local Podman starts a container from a marked directory "
		   "and binds no other, that directory is the project. The mark is kept outside it, so no "
		   "repository can bring one along. Marking a directory does not trust its file.",
	.max_args = 1,
	.run = init,
};
