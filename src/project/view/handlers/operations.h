/* The handlers of the kernel's requests, by the file that holds them. */
#pragma once

#include "project/view/view.h"

/* lookup.c: looking at names and directories. */
void on_lookup(fuse_req_t request, fuse_ino_t parent, const char *name);
void on_forget(fuse_req_t request, fuse_ino_t id, uint64_t count);
void on_getattr(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file);
void on_readlink(fuse_req_t request, fuse_ino_t id);
void on_opendir(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file);
void on_readdirplus(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset, struct fuse_file_info *file);
void on_statfs(fuse_req_t request, fuse_ino_t id);
void on_ioctl(fuse_req_t request, fuse_ino_t id, unsigned command, void *argument, struct fuse_file_info *file,
	      unsigned flags, const void *input, size_t input_size, size_t output_size);

/* names.c: making and removing names, and changing attributes. */
void on_mknod(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode, dev_t device);
void on_mkdir(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode);
void on_symlink(fuse_req_t request, const char *target, fuse_ino_t parent, const char *name);
void on_link(fuse_req_t request, fuse_ino_t id, fuse_ino_t parent, const char *name);
void on_unlink(fuse_req_t request, fuse_ino_t parent, const char *name);
void on_rmdir(fuse_req_t request, fuse_ino_t parent, const char *name);
void on_setattr(fuse_req_t request, fuse_ino_t id, struct stat *wanted, int which, struct fuse_file_info *file);

/* rename.c */
void on_rename(fuse_req_t request, fuse_ino_t parent, const char *name, fuse_ino_t new_parent, const char *new_name,
	       unsigned flags);

/* files.c: open files. */
void on_open(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file);
void on_create(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode, struct fuse_file_info *file);
void on_read(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset, struct fuse_file_info *file);
void on_write(fuse_req_t request, fuse_ino_t id, const char *data, size_t size, off_t offset,
	      struct fuse_file_info *file);
void on_fallocate(fuse_req_t request, fuse_ino_t id, int mode, off_t offset, off_t length, struct fuse_file_info *file);
void on_lseek(fuse_req_t request, fuse_ino_t id, off_t offset, int whence, struct fuse_file_info *file);
void on_flush(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file);
void on_release(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file);
void on_fsync(fuse_req_t request, fuse_ino_t id, int only_data, struct fuse_file_info *file);
void on_fsyncdir(fuse_req_t request, fuse_ino_t id, int only_data, struct fuse_file_info *file);
