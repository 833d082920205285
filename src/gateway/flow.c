#include "gateway/flow.h"

#include <fcntl.h>
#include <sys/socket.h>

#include "util/cleanup.h"
#include "util/list.h"

enum {
	/* Together well below the 64 MiB of pipes after which the kernel stints all of a user's others. */
	PIPE_COUNT = 8,
	PIPE_SIZE = 512 * 1024,
	COPY_SIZE = 64 * 1024,

	/* Less than this is quicker copied than passed through a pipe. */
	BULK_SIZE = 16 * 1024,
};

static struct pipe {
	int ends[2];
	bool open, taken;
} pipes[PIPE_COUNT];

static struct pipe *take_pipe(void)
{
	array_each (pipe, pipes) {
		if (pipe->taken)
			continue;
		if (!pipe->open) {
			if (pipe2(pipe->ends, O_NONBLOCK | O_CLOEXEC) < 0)
				return NULL;
			fcntl(pipe->ends[0], F_SETPIPE_SZ, PIPE_SIZE);
		}
		pipe->open = pipe->taken = true;
		return pipe;
	}
	return NULL;
}

void flow_abandon(struct flow *flow)
{
	if (!flow->pipe)
		return;
	/* No other connection may get these bytes. */
	if (flow->waiting) {
		close_fd(&flow->pipe->ends[0]);
		close_fd(&flow->pipe->ends[1]);
		flow->pipe->open = false;
	}
	flow->pipe->taken = false;
	flow->pipe = NULL;
	flow->waiting = 0;
}

static enum flow_step nothing_read(ssize_t result)
{
	if (result == 0)
		return FLOW_END;
	return errno == EAGAIN ? FLOW_DRY : FLOW_SENDER_FAILED;
}

static enum flow_step nothing_written(void)
{
	return errno == EAGAIN ? FLOW_FULL : FLOW_RECEIVER_FAILED;
}

static enum flow_step copy(struct flow *flow)
{
	static char buffer[COPY_SIZE];

	ssize_t size = recv(flow->from, buffer, sizeof(buffer), MSG_PEEK);
	if (size <= 0)
		return nothing_read(size);
	flow->bulk = size >= BULK_SIZE;
	size = send(flow->to, buffer, (size_t)size, 0);
	if (size < 0)
		return nothing_written();
	return recv(flow->from, buffer, (size_t)size, MSG_TRUNC) == size ? FLOW_MOVED : FLOW_SENDER_FAILED;
}

enum flow_step flow_step(struct flow *flow)
{
	if (!flow->pipe) {
		flow->pipe = flow->bulk ? take_pipe() : NULL;
		if (!flow->pipe)
			return copy(flow);

		ssize_t size = splice(flow->from, NULL, flow->pipe->ends[1], NULL, PIPE_SIZE, SPLICE_F_NONBLOCK);
		if (size <= 0) {
			flow_abandon(flow);
			/* splice stops short at an urgent byte, so a plain read has the last word. */
			return size < 0 && errno != EAGAIN ? FLOW_SENDER_FAILED : copy(flow);
		}
		flow->waiting = (size_t)size;
	}

	ssize_t size = splice(flow->pipe->ends[0], NULL, flow->to, NULL, flow->waiting, SPLICE_F_NONBLOCK);
	if (size < 0)
		return nothing_written();
	flow->waiting -= (size_t)size;
	if (!flow->waiting)
		flow_abandon(flow);
	return FLOW_MOVED;
}
