/*
 * File locks are taken on the real files, so that programs inside and outside exclude each other. Each owner of POSIX
 * locks gets a descriptor of its own, on which they are open file description locks.
 */
#pragma once

#include "project/view/handle.h"

void on_getlk(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file, struct flock *lock);
void on_setlk(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file, struct flock *lock, int waits);
void on_flock(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file, int operation);

/* A process has closed a descriptor of the file, which ends its POSIX locks. */
void locks_release_owner(struct node *node, uint64_t owner);

/* An open file is gone, and so are the locks that were taken through it. */
void locks_release_handle(const struct handle *handle);
