/* A host that forbids sandboxes says so only with an EPERM from some mount. This finds the cause. */
#pragma once

/* Replaces the recorded failure of a start if the host is to blame for it. Always -1. */
int diagnose_failure(void);
