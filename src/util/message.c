#include "util/message.h"

#include <sys/socket.h>
#include <sys/un.h>

union one_descriptor {
	struct cmsghdr header;
	char space[CMSG_SPACE(sizeof(int))];
};

int message_send(int socket, const void *data, size_t size, int fd)
{
	union one_descriptor control = { .space = { 0 } };
	struct iovec body = { (void *)data, size };
	struct msghdr message = { .msg_iov = &body, .msg_iovlen = 1 };

	if (fd >= 0) {
		control.header.cmsg_len = CMSG_LEN(sizeof(fd));
		control.header.cmsg_level = SOL_SOCKET;
		control.header.cmsg_type = SCM_RIGHTS;
		memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
		message.msg_control = &control;
		message.msg_controllen = sizeof(control);
	}
	return TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL)) == (ssize_t)size ? 0 : -1;
}

ssize_t message_receive(int socket, void *data, size_t size, int *fd)
{
	union one_descriptor control = { .space = { 0 } };
	struct iovec body = { data, size };
	struct msghdr message = {
		.msg_iov = &body,
		.msg_iovlen = 1,
		.msg_control = &control,
		/* The padding is left out, because the peer could fit a second descriptor in it. */
		.msg_controllen = CMSG_LEN(sizeof(int)),
	};

	*fd = -1;
	ssize_t got = TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC));
	if (got >= 0 && control.header.cmsg_type == SCM_RIGHTS)
		memcpy(fd, CMSG_DATA(&control.header), sizeof(*fd));
	return got;
}

int message_connect(const char *path, int type)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	cleanup_fd int file = open(path, O_PATH | O_CLOEXEC);
	if (file < 0)
		return -1;
	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d", file);

	cleanup_fd int fd = socket(AF_UNIX, type | SOCK_CLOEXEC, 0);
	if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0)
		return -1;
	return take_fd(&fd);
}

int message_bind(int directory, const char *name, int type)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d/%s", directory, name);

	cleanup_fd int fd = socket(AF_UNIX, type | SOCK_CLOEXEC, 0);
	if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0)
		return -1;
	return take_fd(&fd);
}
