/* SPDX-License-Identifier: Apache-2.0 */

/* A prompt that starts an agent on finding a fault. */

#include <stdio.h>

#include <agentgatt/agentgatt.h>

#define TASK        "Read this device's temperature and motor state, and say what looks wrong."
#define SYMPTOM     " The symptom: "
#define MAX_SYMPTOM 200

AGENTGATT_ARGS(diagnose_args,
	       (STRING, symptom, "What was noticed", .max = MAX_SYMPTOM, .optional = true));

static agentgatt_status diagnose(agentgatt_call *call, const struct diagnose_args *args)
{
	char text[sizeof(TASK SYMPTOM) + MAX_SYMPTOM];

	snprintf(text, sizeof(text), TASK "%s%s", args->has_symptom ? SYMPTOM : "", args->symptom);
	return agentgatt_text(call, text);
}

AGENTGATT_PROMPT_DEFINE(diagnose, "diagnose", "Look for a fault in the device", diagnose_args);
