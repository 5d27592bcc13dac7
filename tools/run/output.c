// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Merges the ranks' output line by line. Each destination has a thread that may block on it, so
 * a slow reader holds up the ranks that write to it, and nothing else.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "line.h"
#include "output.h"

#define PROMPT_DELAY_MS 100
#define LAST_WORDS_US 100000

/* One pipe. Once it is in its sink's epoll set, only that sink's thread touches it. */
struct stream {
	struct sink *sink; /* constant */
	int fd;
	struct line line;
};

/* One destination. Standard output and standard error share one if they are the same file. */
struct sink {
	int fd;
	int epoll_fd;
	int finish_fd; /* readable once no more output is to be expected */
	bool terminal;
	bool exclusive; /* one rank's stream has it to itself, so nothing need be held back */
	atomic_bool finished;
	/* The rest is the thread's. */
	bool broken;
	bool prompt_due;
	const struct stream *mid_line; /* whose unfinished line was written last, if any */
	char buffer[65536];
};

static struct sink sinks[2];
static int sink_count;
/* Standard output and standard error of each rank in turn, then our own messages. */
static struct stream *streams;
static int stream_count;
static int report_fd, finished_fd;
static atomic_bool lost;

static void sink_write(struct sink *sink, const char *text, size_t length)
{
	struct pollfd writable = { .fd = sink->fd, .events = POLLOUT };

	while (length && !sink->broken) {
		ssize_t written = write(sink->fd, text, length);

		if (written >= 0) {
			text += written;
			length -= written;
		} else if (errno == EAGAIN || errno == EINTR) {
			poll(&writable, 1, -1);
		} else {
			sink->broken = true;
			if (errno != EPIPE && !atomic_exchange(&lost, true))
				output_report("cannot write the job's output: %m");
		}
	}
}

static void stream_emit(void *context, const char *text, size_t length)
{
	struct stream *stream = context;
	struct sink *sink = stream->sink;

	if (!length)
		return;
	if (sink->mid_line && sink->mid_line != stream)
		sink_write(sink, "\n", 1);
	sink_write(sink, text, length);
	sink->mid_line = text[length - 1] == '\n' ? NULL : stream;
}

static void stream_flush(struct stream *stream)
{
	line_drain(&stream->line, stream_emit, stream);
}

static void stream_accept(struct stream *stream, const char *text, size_t length)
{
	const char *newline = memrchr(text, '\n', length);
	size_t whole = newline ? (size_t)(newline + 1 - text) : 0;

	if (whole) {
		stream_flush(stream);
		stream_emit(stream, text, whole);
	}
	if (whole == length)
		return;
	/* With nowhere to keep a line, splitting it is better than losing it. */
	if (stream->sink->exclusive || line_append(&stream->line, text + whole, length - whole)) {
		stream_flush(stream);
		stream_emit(stream, text + whole, length - whole);
	}
	stream->sink->prompt_due = stream->sink->terminal;
}

static void stream_read(struct stream *stream)
{
	struct sink *sink = stream->sink;
	ssize_t length = read(stream->fd, sink->buffer, sizeof(sink->buffer));

	if (length > 0)
		stream_accept(stream, sink->buffer, length);
	if (length > 0 && !sink->broken)
		return;
	/* If the sink is broken, closing gives the rank the SIGPIPE it would get without us. */
	stream_flush(stream);
	epoll_ctl(sink->epoll_fd, EPOLL_CTL_DEL, stream->fd, NULL);
	close(stream->fd);
}

static void sink_flush(struct sink *sink)
{
	for (int i = 0; i < stream_count; i++)
		if (streams[i].sink == sink && !line_is_empty(&streams[i].line))
			stream_flush(&streams[i]);
	sink->prompt_due = false;
}

/* Relays one batch of input. Returns false once the job is over and the pipes are empty. */
static bool sink_relay(struct sink *sink)
{
	struct epoll_event events[64];
	int count = epoll_wait(sink->epoll_fd, events, 64, sink->prompt_due ? PROMPT_DELAY_MS : -1);

	/* On a terminal that has fallen quiet, an unfinished line may be a question. */
	if (!count)
		sink_flush(sink);
	for (int i = 0; i < count; i++)
		if (events[i].data.ptr)
			stream_read(events[i].data.ptr);
	/* End of file may never come, as a rank can pass its pipe to a process outside the job. */
	return count != 1 || events[0].data.ptr;
}

static void *sink_run(void *context)
{
	struct sink *sink = context;

	while (sink_relay(sink))
		;
	sink_flush(sink);
	sink->finished = true;
	eventfd_write(finished_fd, 1);
	return NULL;
}

static int stream_open(struct stream *stream)
{
	struct epoll_event event = { .events = EPOLLIN, .data.ptr = stream };
	int ends[2], error;

	if (pipe2(ends, O_CLOEXEC))
		return -errno;
	stream->fd = ends[0];
	if (!epoll_ctl(stream->sink->epoll_fd, EPOLL_CTL_ADD, ends[0], &event))
		return ends[1];
	error = -errno;
	close(ends[0]);
	close(ends[1]);
	return error;
}

static int sink_start(struct sink *sink, int fd, bool exclusive)
{
	struct epoll_event finish = { .events = EPOLLIN };
	pthread_t thread;

	sink->fd = fd;
	sink->terminal = isatty(fd);
	sink->exclusive = exclusive;
	sink->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	sink->finish_fd = eventfd(0, EFD_CLOEXEC);
	if (sink->epoll_fd < 0 || sink->finish_fd < 0 ||
	    epoll_ctl(sink->epoll_fd, EPOLL_CTL_ADD, sink->finish_fd, &finish))
		return -errno;
	errno = pthread_create(&thread, NULL, sink_run, sink);
	return errno ? -errno : -pthread_detach(thread);
}

static bool is_one_file(int a, int b)
{
	struct stat first, second;

	return !fstat(a, &first) && !fstat(b, &second) && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}

static int start_relays(int ranks)
{
	int error = 0;

	sink_count = is_one_file(STDOUT_FILENO, STDERR_FILENO) ? 1 : 2;
	stream_count = 2 * ranks + 1;
	streams = calloc(stream_count, sizeof(*streams));
	finished_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (!streams || finished_fd < 0)
		return -errno;
	for (int i = 0; i < 2 * ranks; i++)
		streams[i].sink = &sinks[i % sink_count];
	streams[2 * ranks].sink = &sinks[sink_count - 1];
	for (int i = 0; i < sink_count && !error; i++)
		error = sink_start(&sinks[i], STDOUT_FILENO + i, ranks == 1 && sink_count == 2);
	if (error)
		return error;
	report_fd = stream_open(&streams[2 * ranks]);
	return report_fd < 0 ? report_fd : 0;
}

void output_start(int ranks)
{
	sigset_t write_signals;
	int error;

	/* Blocked rather than ignored, so that the ranks keep the caller's dispositions. */
	sigemptyset(&write_signals);
	sigaddset(&write_signals, SIGPIPE);
	sigaddset(&write_signals, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &write_signals, NULL);
	error = start_relays(ranks);
	if (error)
		errx(EXIT_FAILURE, "cannot relay the job's output: %s", strerror(-error));
}

int output_connect(int rank, int fd)
{
	return stream_open(&streams[2 * rank + (fd == STDERR_FILENO)]);
}

void output_report(const char *format, ...)
{
	char text[PIPE_BUF / 2];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	/* A job has a handful of messages at most, which the pipe always has room for. */
	dprintf(report_fd, "nicam_run: %s\n", text);
}

int output_finish(void)
{
	eventfd_write(sinks[0].finish_fd, 1);
	return finished_fd;
}

bool output_is_finished(void)
{
	eventfd_t wakeups;

	eventfd_read(finished_fd, &wakeups);
	if (!sinks[0].finished)
		return false;
	/* Standard error goes last, as it carries the news of what became of standard output. */
	eventfd_write(sinks[sink_count - 1].finish_fd, 1);
	return sinks[sink_count - 1].finished;
}

void output_abandon(void)
{
	output_report("dropped the rest of the job's output, which nobody is reading");
	usleep(LAST_WORDS_US);
}

bool output_was_lost(void)
{
	return lost;
}
