/* /run/sandbox/why, which is "agent-runc why" for a sandbox whose image does not have agent-runc. */
#include <stdio.h>
#include <stdlib.h>

#include "sandbox/info.h"
#include "util/fail.h"
#include "util/text.h"
#include "why/why.h"

static int explain(int argc, char **argv)
{
	struct oci_info_file policy;

	if (argc != 2 || argv[1][0] == '-')
		return fail("usage: " INFO_WHY " PATH|HOST[:PORT]");

	int found = why_load_own(&policy);
	if (found == 0)
		return fail("this is not a sandbox; use \"agent-runc why\"");
	if (found < 0)
		return -1;
	return why_print(&policy, argv[1], true);
}

int main(int argc, char **argv)
{
	if (explain(argc, argv) == 0)
		return EXIT_SUCCESS;
	fprintf(stderr, "agent-runc: %s\n", text_printable(fail_message()));
	return EXIT_FAILURE;
}
