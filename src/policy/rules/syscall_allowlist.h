/* The system calls that ordinary programs need: the profile of a container whose engine sent none. */
#pragma once

#include "libocispec/seccomp.h"

/* Returns a profile in the arena. `nested` adds the calls with which a program builds a sandbox of its own. */
struct oci_seccomp *syscall_allowlist(bool nested);
