/*
 * fail-call PROCESS NUMBER CMD...: run CMD, and fail one system call of one of agent-runc's processes with EIO.
 * Both count from 1, in the order of first appearance. Other programs, such as the workload, are let go.
 * strace cannot do this: it fails the n-th call of every process, so that one fault hides another.
 */
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __x86_64__

/* NOLINTBEGIN(performance-no-int-to-ptr): ptrace takes numbers as pointers. */

enum {
	PROCESSES_MAX = 64
};

static struct process {
	pid_t pid;
	long calls;
	bool loading, failing;
} processes[PROCESSES_MAX];

/* The C library takes it that these cannot fail so. If a futex does, it aborts. */
static const unsigned infallible[] = {
	SYS_exit,   SYS_exit_group, SYS_rt_sigreturn, SYS_umask,           SYS_getpid,     SYS_getppid,
	SYS_gettid, SYS_getpgrp,    SYS_brk,          SYS_getuid,          SYS_geteuid,    SYS_getgid,
	SYS_close,  SYS_getegid,    SYS_vfork,        SYS_set_tid_address, SYS_arch_prctl, SYS_futex,
};

static bool is_spared(uint64_t call)
{
	for (size_t i = 0; i < sizeof(infallible) / sizeof(*infallible); i++)
		if (call == infallible[i])
			return true;

	/* These are then the sanitizer's own. If one fails it can spin for ever, in an empty program too. */
	return getenv("SANITIZE") && (call == SYS_mmap || call == SYS_munmap);
}

/* If the kernel cannot take a FUSE reply, it fails the request. A reply that is skipped would leave it waiting. */
static bool is_fuse_reply(pid_t pid, const struct __ptrace_syscall_info *call)
{
	char link[64], file[PATH_MAX] = "";

	(void)snprintf(link, sizeof(link), "/proc/%d/fd/%d", pid, (int)call->entry.args[0]);
	return call->entry.nr == SYS_writev && readlink(link, file, sizeof(file) - 1) > 0 && strstr(file, "/dev/fuse");
}

static struct process *process_of(pid_t pid)
{
	struct process *process = processes;

	while (process->pid && process->pid != pid)
		if (++process == processes + PROCESSES_MAX)
			abort();
	process->pid = pid;
	return process;
}

static bool is_ours(pid_t pid)
{
	char link[32], program[PATH_MAX] = "";

	(void)snprintf(link, sizeof(link), "/proc/%d/exe", pid);
	if (readlink(link, program, sizeof(program) - 1) <= 0)
		return false;
	return strstr(program, "agent-runc") || strstr(program, "agent-jail");
}

/* One of the first two arguments is usually a path. */
static void describe(pid_t pid, const struct __ptrace_syscall_info *call)
{
	char texts[2][128] = { "", "" };

	for (int i = 0; i < 2; i++)
		process_vm_readv(pid, &(struct iovec){ texts[i], sizeof(texts[i]) - 1 }, 1,
				 &(struct iovec){ (void *)call->entry.args[i], sizeof(texts[i]) - 1 }, 1, 0);
	(void)fprintf(stderr, "fail-call: failed system call %lu: %s %s\n", call->entry.nr, texts[0], texts[1]);
}

static void meet_call(struct process *process, long victim, long number)
{
	struct __ptrace_syscall_info call = { 0 };

	ptrace(PTRACE_GET_SYSCALL_INFO, process->pid, sizeof(call), &call);
	if (call.op == PTRACE_SYSCALL_INFO_EXIT && process->failing)
		ptrace(PTRACE_POKEUSER, process->pid, offsetof(struct user_regs_struct, rax), (long)-EIO);

	/* The dynamic loader can crash when a call fails. It has done its work by this one. */
	const bool entering = call.op == PTRACE_SYSCALL_INFO_ENTRY;
	process->loading &= !entering || call.entry.nr != SYS_set_tid_address;

	process->failing = entering && !process->loading && !is_spared(call.entry.nr) && ++process->calls == number &&
			   process - processes + 1 == victim && !is_fuse_reply(process->pid, &call);
	if (process->failing) {
		describe(process->pid, &call);
		ptrace(PTRACE_POKEUSER, process->pid, offsetof(struct user_regs_struct, orig_rax), -1L);
	}
}

/* Until our program first starts, CMD may be a wrapper, whose calls do not count. */
static void follow(long victim, long number)
{
	bool begun = false;
	int status;

	for (pid_t pid; (pid = waitpid(-1, &status, __WALL)) > 0;) {
		struct process *process = process_of(pid);
		long event = status >> 16, signal = event ? 0 : WSTOPSIG(status);

		if (!WIFSTOPPED(status))
			continue;
		if (event == PTRACE_EVENT_EXEC && is_ours(pid)) {
			begun = process->loading = true;
		} else if (event == PTRACE_EVENT_EXEC && begun) {
			ptrace(PTRACE_DETACH, pid, NULL, NULL);
			continue;
		} else if (signal == (SIGTRAP | 0x80)) {
			meet_call(process, victim, number);
			signal = 0;
		} else if (signal == SIGSEGV || signal == SIGBUS) {
			(void)fprintf(stderr, "fail-call: a process crashed\n");
		}
		ptrace(begun ? PTRACE_SYSCALL : PTRACE_CONT, pid, NULL, signal);
	}
}

int main(int argc, char **argv)
{
	const long options = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
			     PTRACE_O_TRACECLONE | PTRACE_O_EXITKILL;
	int seized[2];

	pid_t child = argc < 4 || pipe(seized) < 0 ? -1 : fork(); /* NOLINT(android-cloexec-pipe) */
	if (child == 0) {
		if (close(seized[1]) == 0 && read(seized[0], &child, 1) == 0 && close(seized[0]) == 0)
			execvp(argv[3], argv + 3);
		_exit(EXIT_FAILURE);
	}
	if (child < 0 || ptrace(PTRACE_SEIZE, child, NULL, options) < 0 || close(seized[1]) < 0)
		return EXIT_FAILURE;

	follow(strtol(argv[1], NULL, 10), strtol(argv[2], NULL, 10));
	for (const struct process *process = processes; process->pid; process++)
		(void)fprintf(stderr, "fail-call: a process made %ld calls\n", process->calls);
	return EXIT_SUCCESS;
}

/* NOLINTEND(performance-no-int-to-ptr) */

#else

int main(void)
{
	(void)fputs("fail-call knows only the registers of x86-64\n", stderr);
	return EXIT_FAILURE;
}

#endif
