#include "doctor/doctor.h"

#include <stdio.h>

#include "cli/command.h"
#include "util/text.h"

/* Returns the number of failed findings. */
static int print_findings(const char *heading, struct findings findings)
{
	static const char *const words[] = {
		[VERDICT_OK] = "ok",
		[VERDICT_NOTE] = "note",
		[VERDICT_FAILED] = "FAILED",
	};
	int failed = 0;

	puts(heading);
	list_each (finding, findings) {
		printf("  %-7s %-16s %s\n", words[finding->verdict], finding->subject, text_printable(finding->text));
		failed += finding->verdict == VERDICT_FAILED;
	}
	putchar('\n');
	return failed;
}

static int doctor(struct call *call)
{
	struct diagnosis diagnosis;

	if (doctor_examine(&diagnosis, call->globals.root) < 0)
		return -1;

	int failed = print_findings("This host", diagnosis.host);
	failed += print_findings("Engines", diagnosis.engines);
	failed += print_findings("For --isolation vm", diagnosis.vm);
	failed += print_findings("In a real sandbox", diagnosis.walls);
	puts(failed ? "The defaults cannot be enforced here." : "The defaults can be enforced here.");
	return failed > 0;
}

const struct subcommand doctor_command = {
	.name = "doctor",
	.summary = "check this host, and test the walls of a real sandbox",
	.details = "Checks the kernel, user namespaces, cgroups, nftables, overlayfs, Landlock and the engines' "
		   "registration, and gives a remedy for what is missing. Then it starts a jail and tries each "
		   "wall, against temporary files and listeners of its own.\n"
		   "The exit code is 1 only if the defaults cannot be enforced. Run it as the user who will "
		   "run the sandboxes.",
	.run = doctor,
};
