/* Each engine's edit, and what they share. Private to src/setup. */
#pragma once

#include "setup/setup.h"

int podman_edit(struct engine_file *file, struct runtimes runtimes);
int docker_edit(struct engine_file *file, struct runtimes runtimes);
int containerd_edit(struct engine_file *file, struct runtimes runtimes);
int crio_edit(struct engine_file *file, struct runtimes runtimes);

/* A missing file is no failure. */
int engine_file_read(struct engine_file *file, const char *path);

/* Replaces the bytes from `start` up to `end`. Each \n in `text` becomes the file's own newline. */
void engine_file_splice(struct engine_file *file, size_t start, size_t end, const char *text);

/* For a file with nothing left in it. A link stays, since removing it would leave our settings in its target. */
void engine_file_drop(struct engine_file *file);

/* Whether it is agent-runc or agent-runc-SOMETHING. */
bool is_our_name(const char *name);

/* Without its default runtime an engine does not start. `chosen` may be NULL. */
int check_default_stays(const char *chosen, struct runtimes runtimes);
