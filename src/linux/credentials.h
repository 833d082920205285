/* Who a process is. One routine serves run and exec, and sets all five capability sets (CVE-2022-29162). */
#pragma once

#include "linux/capabilities.h"

/* Keeps other processes out of our memory and descriptors (CVE-2016-9962). Each change of ids renews this. */
int credentials_hide(void);

/* In a user namespace, takes ids that are mapped there, so that the files made in set-up have an owner. */
int credentials_for_setup(const struct oci_user *user);

int credentials_assume(const struct oci_user *user, struct capabilities capabilities);

/* Leaves the caller's session keyring for one that the container's processes share. */
int credentials_join_keyring(const char *container_id);
