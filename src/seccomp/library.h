/* A profile as libseccomp compiles it. */
#pragma once

#include <linux/filter.h>

#include "seccomp/profile.h"

/* Whether the profile lets programs of this architecture run, and this machine can run them. */
bool seccomp_profile_covers(const struct seccomp_profile *profile, uint32_t architecture);

/* Names that libseccomp does not know are skipped. */
int seccomp_library_compile(const struct seccomp_profile *profile, struct sock_fprog *program);
