/* A repository's configuration often holds a token: in a remote's URL, a header or a credential helper. */
#pragma once

/* The configuration without them. It is `text` itself if that holds none, or cannot be parsed. */
const char *git_without_logins(const char *text);
