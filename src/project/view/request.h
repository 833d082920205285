/* Receiving the kernel's requests, answering them, and putting off those that cannot be answered yet. */
#pragma once

#include "project/view/place.h"

/* Reads one request from /dev/fuse. Returns 1, or 0 if none is waiting, or -1 if the connection has ended. */
int request_receive(void);

/* Whether the received request only sets the connection up, or asks about the mount's root. */
bool request_is_preliminary(void);

void request_serve(void);

/* Tries the requests that were put off again. Returns the milliseconds until the next try, or -1 if there are none. */
int requests_retry(void);

/* Has the next call of requests_retry try at once, because a lock has been released. */
void requests_hurry(void);

/* Whether a signal has interrupted the request that is being tried again. */
bool request_is_interrupted(void);

/* Answers with success if `result` is not negative, and else with errno. EINPROGRESS puts the request off. */
void reply_result(fuse_req_t request, int result);

/* The attributes that the sandbox is to see. `place` is the node's, or NULL to ask its open file. */
int attributes_of(struct node *node, const struct place *place, struct stat *status, double *timeout);

/* Fills in the entry for a place that has a source. The kernel gets a reference to the node. */
int entry_of(struct place *place, struct fuse_entry_param *entry);

/* Answers with the entry of a file that the sandbox has just made. */
void reply_new_entry(fuse_req_t request, struct node *directory, const char *name);
void reply_entry(fuse_req_t request, const struct fuse_entry_param *entry);
