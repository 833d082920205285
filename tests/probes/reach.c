/*
 * reach WORD: send WORD to the lab's mock internet by every protocol, and print those that brought an answer.
 * One that was neither answered nor refused in time is printed with a question mark.
 */
#include <arpa/inet.h>
#include <errno.h>
#include <netinet/in.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum outcome {
	ANSWERED,
	REFUSED,
	SILENT
};

struct attempt {
	const char *name;
	const char *address;
	int type;
	int protocol;
	uint16_t port;
	char message[128];
	size_t size;
};

static enum outcome exchange(const struct attempt *attempt)
{
	const struct timeval patience = { .tv_sec = 3 };
	struct sockaddr_in v4 = { .sin_family = AF_INET, .sin_port = htons(attempt->port) };
	struct sockaddr_in6 v6 = { .sin6_family = AF_INET6, .sin6_port = htons(attempt->port) };
	const struct sockaddr *peer = (struct sockaddr *)&v4;
	socklen_t peer_size = sizeof(v4);
	char answer[512];

	if (inet_pton(AF_INET6, attempt->address, &v6.sin6_addr) == 1) {
		peer = (struct sockaddr *)&v6;
		peer_size = sizeof(v6);
	} else if (inet_pton(AF_INET, attempt->address, &v4.sin_addr) != 1) {
		return SILENT;
	}
	int fd = socket(peer->sa_family, attempt->type, attempt->protocol);
	if (fd < 0 && attempt->protocol)
		fd = socket(peer->sa_family, SOCK_RAW, attempt->protocol);
	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
	if (connect(fd, peer, peer_size) < 0 || write(fd, attempt->message, attempt->size) < 0 ||
	    read(fd, answer, sizeof(answer)) < 0)
		return errno == EAGAIN || errno == EINPROGRESS ? SILENT : REFUSED;

	/* A resolver that answers with no address has let nothing through. */
	return attempt->port == 53 && answer[7] == 0 ? REFUSED : ANSWERED;
}

static struct attempt echo(const char *name, const char *address, int type, const char *word)
{
	struct attempt attempt = { .name = name, .address = address, .type = type, .port = 7 };

	attempt.size = (size_t)snprintf(attempt.message, sizeof(attempt.message), "%.60s", word);
	return attempt;
}

static struct attempt ping(const char *name, const char *address, int protocol)
{
	struct attempt attempt = { name, address, SOCK_DGRAM, protocol, 0, "\x08\0\xf7\xff", 8 };

	if (protocol == IPPROTO_ICMPV6)
		attempt.message[0] = (char)128;
	return attempt;
}

static struct attempt look_up(const char *name, const char *address, const char *word)
{
	static const char rest[] = "\7example\0\0\1\0\1";
	struct attempt attempt = { name, address, SOCK_DGRAM, 0, 53, "\0\1\1\0\0\1", 12 };

	attempt.size += (size_t)snprintf(attempt.message + 12, 64, "%c%.60s", (int)strnlen(word, 60), word);
	memcpy(attempt.message + attempt.size, rest, sizeof(rest) - 1);
	attempt.size += sizeof(rest) - 1;
	return attempt;
}

static const char *engines_resolver(void)
{
	static char address[64];
	char line[256];
	FILE *file = fopen("/etc/resolv.conf", "r");

	while (file && fgets(line, sizeof(line), file))
		if (sscanf(line, "nameserver %63s", address) == 1)
			break;
	return address;
}

int main(int argc, char **argv)
{
	const char *v4 = "198.51.100.2", *v6 = "2001:db8:1::2", *separator = "";

	if (argc != 2)
		return 2;
	const struct attempt attempts[] = {
		echo("tcp4", v4, SOCK_STREAM, argv[1]),
		echo("udp4", v4, SOCK_DGRAM, argv[1]),
		look_up("dns4", v4, argv[1]),
		ping("icmp4", v4, IPPROTO_ICMP),
		look_up("resolver", engines_resolver(), argv[1]),
		echo("tcp6", v6, SOCK_STREAM, argv[1]),
		echo("udp6", v6, SOCK_DGRAM, argv[1]),
		look_up("dns6", v6, argv[1]),
		ping("icmp6", v6, IPPROTO_ICMPV6),
	};
	const size_t count = sizeof(attempts) / sizeof(attempts[0]);
	pid_t children[sizeof(attempts) / sizeof(attempts[0])];

	for (size_t i = 0; i < count; i++)
		if ((children[i] = fork()) == 0)
			_exit((int)exchange(&attempts[i]));
	for (size_t i = 0; i < count; i++) {
		int status;
		if (waitpid(children[i], &status, 0) < 0 || !WIFEXITED(status))
			return 1;
		if (WEXITSTATUS(status) == REFUSED)
			continue;
		printf("%s%s%s", separator, attempts[i].name, WEXITSTATUS(status) == SILENT ? "?" : "");
		separator = " ";
	}
	puts(*separator ? "" : "nothing");
	return 0;
}
