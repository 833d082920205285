/* no-overlayfs CMD...: runs CMD as on a kernel that lacks overlayfs, where fsopen("overlay") gives ENODEV. */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static int asks_for_overlay(const struct seccomp_notif *call)
{
	char path[32], type[sizeof("overlay")] = "";

	(void)snprintf(path, sizeof(path), "/proc/%u/mem", call->pid);
	int memory = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t count = pread(memory, type, sizeof(type), (off_t)call->data.args[0]);
	close(memory);
	return count > 0 && memcmp(type, "overlay", sizeof(type)) == 0;
}

static void *answer_calls(void *listener)
{
	for (;;) {
		struct seccomp_notif call = { 0 };

		if (ioctl(*(int *)listener, SECCOMP_IOCTL_NOTIF_RECV, &call) < 0)
			return NULL;

		struct seccomp_notif_resp answer = { .id = call.id };
		if (asks_for_overlay(&call))
			answer.error = -ENODEV;
		else
			answer.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
		ioctl(*(int *)listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
	}
}

int main(int argc, char **argv)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_fsopen, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { sizeof(code) / sizeof(code[0]), code };
	static int listener;
	pthread_t thread;
	int status;

	listener = (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &program);
	if (argc < 2 || listener < 0)
		return 2;

	pid_t child = fork();
	if (child == 0)
		return execvp(argv[1], argv + 1);
	pthread_create(&thread, NULL, answer_calls, &listener);
	return waitpid(child, &status, 0) < 0 || !WIFEXITED(status) ? 2 : WEXITSTATUS(status);
}
