/* Compiles a profile and the deny list into one BPF program. */
#pragma once

#include <linux/filter.h>

#include "seccomp/deny_list.h"
#include "seccomp/profile.h"

/*
 * The program decides as libseccomp's would, with two exceptions. The deny list comes first, unless the profile kills
 * or traps that call outright. And a profile that refuses by default gives ENOSYS for calls newer than any that it
 * names, since its author cannot have meant those, and libraries fall back to older calls only on that error.
 */
int seccomp_compile(const struct seccomp_profile *profile, struct deny_list denials, struct sock_fprog *program);
