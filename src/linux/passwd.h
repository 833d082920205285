/* Reading /etc/passwd. A container's file comes from its image, and so may be hostile. */
#pragma once

#include "util/common.h"

/* Returns the user's home from /etc/passwd below the directory `root`, or NULL if there is no usable entry. */
const char *passwd_home(int root, uid_t uid);

/* Does the same with the file's text. */
const char *passwd_find_home(struct bytes passwd, uid_t uid);

struct passwd_user {
	const char *name, *home; /* The home is NULL if its field is empty. */
	uid_t uid;
};
struct passwd_users LIST(struct passwd_user);

/* The users in /etc/passwd below the directory `root`, or none if that file cannot be used. */
struct passwd_users passwd_users_below(int root);

/*
 * A static program has no NSS, so this lists only the users in the host's file, or none if it is missing. The file is
 * read once, so after one success no call fails, and after one failure every call does.
 */
int passwd_host_users(struct passwd_users *users);
