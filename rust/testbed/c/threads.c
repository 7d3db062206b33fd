/* SPDX-License-Identifier: Apache-2.0 */

/*
 * Completion from other threads. One thread polls, one plays the host, and for each call two
 * workers and the cancel hook race to answer it. Exactly one must win, and the host must get
 * that one's answer.
 */

#define _POSIX_C_SOURCE 200809L

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include <agentgatt/agentgatt.h>

#define CALLS   2000
#define WORKERS 2
#define HOOK    WORKERS

int testbed_threads(void);

static sem_t poll_due, answered, work_due[WORKERS], work_done;
static atomic_bool stopping;
static atomic_uint current, runs, wins, winner;
static char frame[512];
static char answer[sizeof(frame)];
static size_t frame_len;

static void try_answer(agentgatt_request request, unsigned int who)
{
	char text[16];

	snprintf(text, sizeof(text), "by %u", who);
	agentgatt_progress(request, who + 1, 0);
	agentgatt_notify(AGENTGATT_LEVEL_INFO, "race", text);
	if (agentgatt_respond(request, text, false) == 0) {
		winner = who;
		wins++;
	}
}

static void race_cancel(agentgatt_request request, uint32_t reason)
{
	(void)reason;
	try_answer(request, HOOK);
}

static agentgatt_status race(agentgatt_call *call, const void *args)
{
	(void)args;
	runs++;
	current = agentgatt_call_request(call);
	for (int i = 0; i < WORKERS; i++) {
		sem_post(&work_due[i]);
	}
	return AGENTGATT_TOOL_PENDING;
}

AGENTGATT_TOOL_DEFINE(race, "race", "", AGENTGATT_ACTS, agentgatt_no_args, .async = true,
		      .cancel = race_cancel);

static void *worker(void *due)
{
	while (sem_wait(due) == 0 && !stopping) {
		try_answer(current, (unsigned int)((sem_t *)due - work_due));
		sem_post(&work_done);
	}
	return NULL;
}

static void *poller(void *unused)
{
	while (sem_wait(&poll_due) == 0 && !stopping) {
		while (agentgatt_poll(0) == 0) {
		}
	}
	return unused;
}

static void wake(void)
{
	sem_post(&poll_due);
}

static int32_t send_fragment(agentgatt_link link, agentgatt_output *output)
{
	frame_len += agentgatt_fragment(output, (uint8_t *)frame + frame_len, 20);
	if (frame_len == 2U + (uint8_t)frame[0]) {
		frame[frame_len] = '\0';
		frame_len = 0;
		if (strstr(frame + 2, "\"id\"") != NULL) {
			strcpy(answer, frame + 2);
			sem_post(&answered);
		}
	}
	agentgatt_on_sent(link);
	return 0;
}

static void drop(agentgatt_link link, uint32_t reason)
{
	snprintf(answer, sizeof(answer), "link %u dropped: %u", link, reason);
	sem_post(&answered);
}

static void write_frame(agentgatt_link link, const char *format, unsigned int id)
{
	char text[200] = {0};
	size_t len = (size_t)snprintf(text + 2, sizeof(text) - 2, format, id);

	text[0] = (char)len;
	for (size_t at = 0; at < len + 2; at += 7) {
		size_t size = len + 2 - at < 7 ? len + 2 - at : 7;

		while (agentgatt_on_request(link, (uint8_t *)text + at, size) == -EAGAIN) {
			sched_yield();
		}
	}
}

static bool one_call(agentgatt_link link, unsigned int id)
{
	char expected[128];

	write_frame(link,
		    "{\"jsonrpc\":\"2.0\",\"id\":%u,\"method\":\"tools/call\",\"params\":{\"name\":"
		    "\"race\",\"_meta\":{\"progressToken\":0}}}",
		    id);
	while (runs != id) {
		sched_yield();
	}
	write_frame(link,
		    "{\"jsonrpc\":\"2.0\",\"method\":\"notifications/cancelled\","
		    "\"params\":{\"requestId\":%u}}",
		    id);
	sem_wait(&answered);
	for (int i = 0; i < WORKERS; i++) {
		sem_wait(&work_done);
	}
	snprintf(expected, sizeof(expected),
		 "\"id\":%u,\"result\":{\"content\":[{\"type\":\"text\",\"text\":\"by %u\"}]", id,
		 winner);
	if (wins != id || strstr(answer, expected) == NULL) {
		fprintf(stderr, "call %u: %u winners in all, and the host got %s\n", id, wins,
			answer);
		return false;
	}
	return true;
}

/* Returns the number of calls that went right, up to the first that did not. */
int testbed_threads(void)
{
	static _Alignas(void *) uint8_t memory[AGENTGATT_DEFAULT_MEMORY_SIZE];
	static const agentgatt_def *const defs[] = {AGENTGATT_DEF(race)};
	static const agentgatt_config config = {
		.name = "threads",
		.version = "1",
		.defs = defs,
		.def_count = 1,
		.memory = memory,
		.memory_size = sizeof(memory),
		.limits = AGENTGATT_DEFAULT_LIMITS,
		.errnos = AGENTGATT_ERRNOS,
		.send = send_fragment,
		.drop = drop,
		.wake = wake,
	};
	pthread_t threads[WORKERS + 1];
	unsigned int good = 0;

	if (agentgatt_init(&config, NULL, 0) != 0) {
		return 0;
	}
	sem_init(&poll_due, 0, 0);
	sem_init(&answered, 0, 0);
	sem_init(&work_done, 0, 0);
	for (int i = 0; i < WORKERS; i++) {
		sem_init(&work_due[i], 0, 0);
		pthread_create(&threads[i], NULL, worker, &work_due[i]);
	}
	pthread_create(&threads[WORKERS], NULL, poller, NULL);

	agentgatt_link link = agentgatt_link_open(0, 2);

	while (good < CALLS && one_call(link, good + 1)) {
		good++;
	}
	stopping = true;
	for (int i = 0; i <= WORKERS; i++) {
		sem_post(i < WORKERS ? &work_due[i] : &poll_due);
		pthread_join(threads[i], NULL);
	}
	return (int)good;
}
