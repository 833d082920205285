/* The name under which a project's state is stored. */
#pragma once

/*
 * A file name that stays the same when the directory is renamed, and differs for a new directory at the same path.
 * Where the file system has no birth times, it goes by the path. Returns NULL with a message on failure.
 */
const char *project_key(const char *real_path);
