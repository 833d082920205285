/*
 * bare ROOT: the system calls of the benchmark's start and nothing else, as the floor beneath any runtime. It
 * has no config, state, sealed copy or seccomp filter, checks no path, and needs a hybrid cgroup layout.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>
#include <unistd.h>

#define must(call) ((call) < 0 ? err(1, #call) : (void)0)

static const char *const hierarchies[] = { "cpu",   "cpuacct", "cpuset",  "memory",  "devices", "freezer",
					   "blkio", "pids",    "systemd", "unified", NULL };
static const char *const masked[] = { "proc/acpi", "proc/kcore",   "proc/keys",     "proc/timer_list",
				      "proc/scsi", "sys/firmware", "sys/dev/block", NULL };
static const char *const read_only[] = { "proc/bus", "proc/fs", "proc/irq", "proc/sys", NULL };

static char *cgroup(const char *hierarchy, const char *file)
{
	static char path[128];

	snprintf(path, sizeof(path), "/sys/fs/cgroup/%s/bare/%s", hierarchy, file);
	return path;
}

static void set(const char *path, const char *value)
{
	int fd = open(path, O_WRONLY);

	must(fd < 0 ? -1 : write(fd, value, strlen(value)));
	close(fd);
}

static void mount_new(const char *type, const char *path, unsigned long flags)
{
	mkdir(path, 0755);
	must(mount(type, path, type, MS_NOSUID | MS_NOEXEC | flags, NULL));
}

static void bind_read_only(const char *source, const char *path)
{
	must(mount(source, path, NULL, MS_BIND | MS_REC, NULL));
	must(mount(NULL, path, NULL, MS_BIND | MS_REMOUNT | MS_RDONLY, NULL));
}

static void build_root(void)
{
	struct stat status;
	char path[64];

	mount_new("proc", "proc", 0);
	mount_new("tmpfs", "dev", 0);
	mount_new("sysfs", "sys", MS_RDONLY);
	mount_new("devpts", "dev/pts", 0);
	mount_new("mqueue", "dev/mqueue", 0);
	mount_new("tmpfs", "sys/fs/cgroup", 0);
	for (const char *const *name = hierarchies; *name; name++) {
		snprintf(path, sizeof(path), "sys/fs/cgroup/%s", *name);
		must(mkdir(path, 0755));
		bind_read_only(cgroup(*name, ""), path);
	}
	for (unsigned minor = 3; minor <= 8; minor++) {
		snprintf(path, sizeof(path), "dev/%u", minor);
		must(mknod(path, S_IFCHR | 0666, makedev(1, minor)));
	}
	for (const char *const *name = read_only; *name; name++)
		if (stat(*name, &status) == 0)
			bind_read_only(*name, *name);
	for (const char *const *name = masked; *name; name++)
		if (stat(*name, &status) == 0)
			bind_read_only(S_ISDIR(status.st_mode) ? "dev/mqueue" : "/dev/null", *name);
}

static void enter(const char *root)
{
	for (const char *const *name = hierarchies; strcmp(*name, "unified") != 0; name++)
		set(cgroup(*name, "tasks"), "0");

	must(mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL));
	must(mount(root, root, NULL, MS_BIND | MS_REC, NULL));
	must(chdir(root));
	build_root();
	must(syscall(SYS_pivot_root, ".", "."));
	must(umount2(".", MNT_DETACH));
	must(mount(NULL, "/", NULL, MS_BIND | MS_REMOUNT | MS_RDONLY, NULL));

	for (int capability = 0; prctl(PR_CAPBSET_DROP, capability) == 0; capability++)
		continue;
	must(execl("/bin/true", "true", NULL));
}

int main(int argc, char **argv)
{
	struct clone_args args = {
		.flags = CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWUTS | CLONE_INTO_CGROUP,
		.exit_signal = SIGCHLD,
	};
	int status;

	if (argc != 2)
		errx(2, "usage: bare ROOT");
	for (const char *const *name = hierarchies; *name; name++)
		must(mkdir(cgroup(*name, ""), 0755));
	set(cgroup("cpuset", "cpuset.cpus"), "0-1");
	set(cgroup("cpuset", "cpuset.mems"), "0");
	set(cgroup("pids", "pids.max"), "2048");
	set(cgroup("devices", "devices.deny"), "a");
	set(cgroup("devices", "devices.allow"), "c *:* m");

	args.cgroup = (unsigned)open(cgroup("unified", ""), O_PATH);
	long pid = syscall(SYS_clone3, &args, sizeof(args));
	must(pid);
	if (pid == 0)
		enter(argv[1]);
	must(wait(&status));

	for (const char *const *name = hierarchies; *name; name++)
		must(rmdir(cgroup(*name, "")));
	return status != 0;
}
