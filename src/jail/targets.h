/*
 * Shows what a setting or a link points to. A sandbox may once have written the setting or the link, so the target must
 * prove harmless by itself: by its content, its name, or its owner and mode.
 */
#pragma once

#include "jail/jail.h"

/* Shows the certificates in a PEM file or a directory of such files, and nothing else that lies there. */
int target_show_certificates(struct jail *jail, const char *path);

/* Shows a harmless file or directory. A link must lead to a target of the same name. Returns 1 if it is inside now. */
int target_show_namesake(struct jail *jail, const char *path);

/* For a shown directory of the user's: follows the links with which a dotfile manager has filled it. */
int target_follow_dotfile_links(struct jail *jail, const char *directory);

/* For a directory of the system: follows each link to a target that is root's, and that every user may read. */
int target_follow_system_links(struct jail *jail, const char *directory);
