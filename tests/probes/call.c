/*
 * call CALL[,ARG]...: make each system call, and print "ok" or the name of its error, all on one line.
 * CALL is a name from the table, a number, or i386:NUMBER. An ARG that is no number is passed as a string.
 * create-with-openat2,PATH,MODE creates a file with that call, whose arguments lie in a structure.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* clang-format off */
#define CALL(name) { #name, SYS_##name }

static const struct {
	const char *name;
	long number;
} calls[] = {
	CALL(add_key), CALL(bpf), CALL(chdir), CALL(clone3), CALL(fchmodat), CALL(io_uring_setup), CALL(ioctl),
	CALL(keyctl), CALL(mknodat), CALL(openat), CALL(perf_event_open), CALL(personality),
	CALL(ptrace), CALL(socket), CALL(syslog), CALL(unshare), CALL(userfaultfd), CALL(vmsplice), CALL(adjtimex),
	CALL(pidfd_getfd), { "fchmodat2", 452 },
};
/* clang-format on */

static long value_of(const char *word)
{
	char *end;
	long number = strtol(word, &end, 0);

	return *end ? (long)word : number;
}

static long call_i386(long number, const long *args)
{
	long result = -ENOSYS;

#ifdef __x86_64__
	__asm__ volatile("int $0x80" : "=a"(result) : "a"(number), "b"(args[0]), "c"(args[1]), "d"(args[2]) : "memory");
#endif
	errno = (int)-result;
	return result;
}

static long call(char *text)
{
	const char *name = strsep(&text, ",");
	long args[6] = { 0 };

	for (int i = 0; text && i < 6; i++)
		args[i] = value_of(strsep(&text, ","));
	if (strncmp(name, "i386:", 5) == 0)
		return call_i386(value_of(name + 5), args);
	if (strcmp(name, "create-with-openat2") == 0) {
		struct open_how how = { .flags = O_CREAT | O_WRONLY, .mode = (unsigned long)args[1] };

		return syscall(SYS_openat2, AT_FDCWD, args[0], &how, sizeof(how));
	}

	long number = value_of(name);
	for (size_t i = 0; i < sizeof(calls) / sizeof(*calls); i++)
		if (strcmp(calls[i].name, name) == 0)
			number = calls[i].number;
	if (number == (long)name) {
		fprintf(stderr, "call: %s is not in the table\n", name);
		exit(2);
	}
	return syscall(number, args[0], args[1], args[2], args[3], args[4], args[5]);
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++)
		printf("%s%c", call(argv[i]) < 0 ? strerrorname_np(errno) : "ok", i + 1 < argc ? ' ' : '\n');
	return 0;
}
