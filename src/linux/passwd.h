/* The container's /etc/passwd, which its image controls. */
#pragma once

#include <sys/types.h>

#include "util/file.h"

/* The user's home in the root that `root` stands for, or NULL if there is no usable entry. */
const char *passwd_home(int root, uid_t uid);

/* The same, from the file's text. */
const char *passwd_find_home(struct bytes passwd, uid_t uid);
