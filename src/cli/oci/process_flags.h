/* The flags that create, run and exec share. `member` is a struct process_options. */
#pragma once

#include "cli/flags.h"

/* clang-format off */
#define PROCESS_FLAGS(tag, member)                                                    \
	FLAG(tag, member.console_socket, "console-socket", 0, "SOCKET",               \
	     "send the master of the process's terminal to this Unix socket"),        \
	FLAG(tag, member.pidfd_socket, "pidfd-socket", 0, "SOCKET",                   \
	     "send a pidfd of the process to this Unix socket"),                      \
	FLAG(tag, member.pid_file, "pid-file", 0, "FILE",                             \
	     "write the process's id to FILE"),                                       \
	FLAG(tag, member.preserve_fds, "preserve-fds", 0, "N",                        \
	     "pass on N more descriptors, after standard error and any of LISTEN_FDS")
/* clang-format on */
