/* One BPF program from a profile and the guard's denials. */
#pragma once

#include <linux/filter.h>

#include "seccomp/guard.h"
#include "seccomp/profile.h"

/*
 * The program decides as libseccomp's would, with two exceptions. A denial comes first, unless the profile
 * kills or traps that call outright. And a profile that refuses by default gives ENOSYS for calls newer
 * than any it names, since its author cannot have meant them, and libraries fall back only on that error.
 */
int seccomp_compile(const struct seccomp_profile *profile, struct guard_denials denials, struct sock_fprog *program);
