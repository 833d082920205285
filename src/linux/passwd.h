/* /etc/passwd: a container's, which its image controls, and the host's. */
#pragma once

#include <sys/types.h>

#include "util/file.h"

/* The user's home in the root that `root` stands for, or NULL if there is no usable entry. */
const char *passwd_home(int root, uid_t uid);

/* The same, from the file's text. */
const char *passwd_find_home(struct bytes passwd, uid_t uid);

struct passwd_user {
	const char *name, *home; /* the home may be NULL */
	uid_t uid;
};
struct passwd_users LIST(struct passwd_user);

/* A static program has no NSS, so these are only the users in the file. */
struct passwd_users passwd_host_users(void);
