/*
 * Much of a plan rests on looks for files that may well be absent. When a look fails because a disk, memory or
 * descriptors gave out, "absent" is a guess, and could leave a secret in view. So the readers in file.h and path.h
 * note such a failure here, and no start goes ahead after one, whatever their callers made of it.
 */
#pragma once

/* After a failed look at `path`: notes it, if errno says nothing of the file itself. Returns -1, and keeps errno. */
int doubt_note(const char *path);

/* Fails, naming the first look that was noted. */
int doubt_check(void);

/* Before a piece of work that does not rest on earlier looks. */
void doubt_forget(void);
