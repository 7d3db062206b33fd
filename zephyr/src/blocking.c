/* SPDX-License-Identifier: Apache-2.0 */

#include "blocking.h"

#include <string.h>
#include <zephyr/init.h>
#include <zephyr/kernel.h>

BUILD_ASSERT(IN_RANGE(CONFIG_AGENTGATT_BLOCKING_PRIORITY, CONFIG_AGENTGATT_THREAD_PRIORITY + 1,
		      K_LOWEST_APPLICATION_THREAD_PRIO),
	     "CONFIG_AGENTGATT_BLOCKING_PRIORITY must be a larger number than "
	     "CONFIG_AGENTGATT_THREAD_PRIORITY, and below CONFIG_NUM_PREEMPT_PRIORITIES");

struct job {
	struct k_work work;
	agentgatt_request request;
	size_t size;
	uint8_t args[CONFIG_AGENTGATT_MAX_MESSAGE];
};

static K_KERNEL_STACK_DEFINE(stack, CONFIG_AGENTGATT_BLOCKING_STACK_SIZE);
static struct k_work_q queue;
static struct job jobs[CONFIG_AGENTGATT_BLOCKING_CALLS];

static void run(struct k_work *work)
{
	struct job *job = CONTAINER_OF(work, struct job, work);

	agentgatt_run(job->request, job->args, job->size);
}

int32_t agentgatt_blocking_defer(agentgatt_request request, const agentgatt_def *def,
				 const uint8_t *args, size_t size)
{
	ARRAY_FOR_EACH_PTR(jobs, job) {
		if (size <= sizeof(job->args) && !k_work_is_pending(&job->work)) {
			job->request = request;
			job->size = size;
			memcpy(job->args, args, size);
			k_work_submit_to_queue(&queue, &job->work);
			return 0;
		}
	}
	return -ENOMEM;
}

static int start_queue(void)
{
	const struct k_work_queue_config options = {.name = "agentgatt_blocking"};

	ARRAY_FOR_EACH_PTR(jobs, job) {
		k_work_init(&job->work, run);
	}
	k_work_queue_start(&queue, stack, K_KERNEL_STACK_SIZEOF(stack),
			   CONFIG_AGENTGATT_BLOCKING_PRIORITY, &options);
	return 0;
}

SYS_INIT(start_queue, POST_KERNEL, CONFIG_APPLICATION_INIT_PRIORITY);
