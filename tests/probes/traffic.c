/*
 * Load for the gateway, from both ends. $TRAFFIC_PROXY, an address, makes clients CONNECT through its port
 * 8888.
 *
 *   traffic serve ADDRESS         ports 9000 to 9004, for the clients below
 *   traffic rate HOST COUNT       connections in turn, a round trip each; prints how many a second
 *   traffic download HOST BYTES   prints GB/s
 *   traffic verify HOST BYTES     the same, comparing every byte
 *   traffic hold HOST COUNT       opens all, then half-closes each; prints how many still got their reply
 *   traffic stall HOST COUNT      fills each both ways and reads nothing; prints "stalled" and waits
 *   traffic cut HOST BYTES        the server resets after that many; prints what came, and how it ended
 */
#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <linux/sockios.h>
#include <pthread.h>
#include <resolv.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <time.h>
#include <unistd.h>

enum {
	PING = 9000,
	DOWNLOAD,
	ECHO_AT_END,
	FLOOD,
	CUT,
	PORT_END
};
enum {
	CHUNK = 256 << 10,
	PERIOD = 65521
};

/* Byte N of a download is pattern[N % PERIOD]. */
static char pattern[CHUNK + PERIOD];
static int pattern_file; /* the same bytes, for the server to send as a file server would */
static struct in_addr address;

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void send_pattern(int fd, long size)
{
	for (long at = 0, sent; at < size; at += sent)
		if ((sent = sendfile(fd, pattern_file, &(off_t){ at % PERIOD }, (size_t)MIN(size - at, CHUNK))) < 0)
			return;
}

static void reset_once_delivered(int fd)
{
	for (int queued; ioctl(fd, SIOCOUTQ, &queued) == 0 && queued;)
		usleep(1000);
	setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){ 1, 0 }, sizeof(struct linger));
}

static void *answer(void *packed)
{
	int fd = (int)((long)packed >> 16), port = (long)packed & 0xffff;
	long number = 0, rest;

	if (recv(fd, &number, sizeof(number), MSG_WAITALL) == sizeof(number)) {
		if (port == PING || port == ECHO_AT_END)
			send(fd, &number, sizeof(number), 0);
		else
			send_pattern(fd, number);
		if (port == ECHO_AT_END && read(fd, &rest, 1) == 0)
			send(fd, &number, sizeof(number), 0);
		if (port == CUT)
			reset_once_delivered(fd);
	}
	close(fd);
	return NULL;
}

static void *listen_on(void *port)
{
	struct sockaddr_in local = { AF_INET, htons((uint16_t)(long)port), address, { 0 } };
	int listener = socket(AF_INET, SOCK_STREAM, 0);
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 256 << 10);
	pthread_attr_setdetachstate(&small, PTHREAD_CREATE_DETACHED);
	if (bind(listener, (void *)&local, sizeof(local)) < 0 || listen(listener, 4096) < 0)
		err(1, "listen");
	for (;;) {
		void *packed = (void *)((long)accept(listener, NULL, NULL) << 16 | (long)port);

		if ((long)port == PING)
			answer(packed);
		else
			pthread_create(&thread, &small, answer, packed);
	}
}

/* Connects and sends `number`. Returns -1 if that fails. */
static int ask(int port, long number)
{
	const char *proxy = getenv("TRAFFIC_PROXY");
	struct sockaddr_in peer = { AF_INET, htons((uint16_t)(proxy ? 8888 : port)), address, { 0 } };
	int fd = socket(AF_INET, SOCK_STREAM, 0);
	char reply[512] = "";

	if (fd < 0)
		err(1, "socket");
	if (proxy)
		inet_pton(AF_INET, proxy, &peer.sin_addr);
	if (connect(fd, (void *)&peer, sizeof(peer)) < 0)
		return close(fd), -1;
	if (proxy) {
		dprintf(fd, "CONNECT %s:%d HTTP/1.0\r\n\r\n", inet_ntoa(address), port);
		while (!strstr(reply, "\r\n\r\n"))
			if (read(fd, reply + strlen(reply), sizeof(reply) - 1 - strlen(reply)) <= 0)
				errx(1, "the proxy refused");
	}
	return write(fd, &number, sizeof(number)) < 0 ? close(fd), -1 : fd;
}

static int hears(int fd, long expected)
{
	long number;

	return recv(fd, &number, sizeof(number), MSG_WAITALL) == sizeof(number) && number == expected;
}

static void rate(long count)
{
	double start = now();

	for (long i = 0; i < count; i++) {
		int fd = ask(PING, i);

		if (!hears(fd, i))
			errx(1, "connection %ld failed", i);
		close(fd);
	}
	printf("%.0f\n", (double)count / (now() - start));
}

/* Leaves errno 0 after an orderly end. */
static long receive(int fd, int compares)
{
	static char buffer[CHUNK];
	long at = 0;

	for (long got; errno = 0, (got = read(fd, buffer, sizeof(buffer))) > 0; at += got)
		if (compares && memcmp(buffer, pattern + at % PERIOD, (size_t)got) != 0)
			errx(1, "wrong bytes after %ld", at);
	return at;
}

static void download(long size, int compares)
{
	double start = now();
	long got = receive(ask(DOWNLOAD, size), compares);

	if (got != size || errno)
		err(1, "got %ld bytes", got);
	printf("%.2f\n", (double)size / (now() - start) / 1e9);
}

static void hold(long count)
{
	int *fds = calloc((size_t)count, sizeof(int));
	long whole = 0;

	for (long i = 0; i < count; i++) {
		fds[i] = ask(ECHO_AT_END, i);
		if (!hears(fds[i], i))
			fds[i] = -1;
	}
	for (long i = 0; i < count; i++)
		whole += shutdown(fds[i], SHUT_WR) == 0 && hears(fds[i], i) && read(fds[i], pattern, 1) == 0;
	printf("%ld\n", whole);
	free(fds);
}

static void stall(long count)
{
	for (long i = 0; i < count; i++) {
		int fd = ask(FLOOD, 1L << 40);

		if (recv(fd, &(char){ 0 }, 1, MSG_PEEK) != 1)
			errx(1, "connection %ld failed", i);
		while (send(fd, pattern, CHUNK, MSG_DONTWAIT) > 0)
			continue;
	}
	puts("stalled");
	fflush(stdout);
	pause();
}

static void cut(long size)
{
	long got = receive(ask(CUT, size), 1);

	printf("%ld %s\n", got, errno == ECONNRESET ? "reset" : "closed");
}

/* The address is the end of the reply, from the gateway and from the lab's resolver. */
static void resolve(const char *host)
{
	unsigned char reply[512];

	if (inet_pton(AF_INET, host, &address) == 1)
		return;
	int size = res_query(host, C_IN, T_A, reply, sizeof(reply));
	if (size < 0)
		errx(1, "%s is unknown", host);
	memcpy(&address, reply + size - 4, 4);
}

int main(int argc, char **argv)
{
	const char *command = argc > 2 ? argv[1] : "";
	long number = argc > 3 ? atol(argv[3]) : 0;
	struct rlimit files;
	pthread_t thread;

	signal(SIGPIPE, SIG_IGN);
	getrlimit(RLIMIT_NOFILE, &files);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
	for (size_t i = 0; i < sizeof(pattern); i++)
		pattern[i] = (char)(i < PERIOD ? random() : pattern[i - PERIOD]);
	if (*command)
		resolve(argv[2]);

	if (!strcmp(command, "serve")) {
		pattern_file = memfd_create("pattern", 0);
		if (write(pattern_file, pattern, sizeof(pattern)) != sizeof(pattern))
			err(1, "write");
		for (long port = PING + 1; port < PORT_END; port++)
			pthread_create(&thread, NULL, listen_on, (void *)port);
		listen_on((void *)PING);
	} else if (!strcmp(command, "download") || !strcmp(command, "verify")) {
		download(number, command[0] == 'v');
	} else if (!strcmp(command, "rate")) {
		rate(number);
	} else if (!strcmp(command, "hold")) {
		hold(number);
	} else if (!strcmp(command, "stall")) {
		stall(number);
	} else if (!strcmp(command, "cut")) {
		cut(number);
	} else {
		errx(2, "see the top of traffic.c");
	}
}
