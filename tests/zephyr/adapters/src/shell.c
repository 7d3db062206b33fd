/* SPDX-License-Identifier: Apache-2.0 */

#include "client.h"

#include <agentgatt/adapters.h>
#include <zephyr/shell/shell.h>

static K_SEM_DEFINE(released, 0, 1);
static int wipes;

static int show(const struct shell *sh, size_t argc, char **argv)
{
	for (char **word = argv; *word != NULL; word++) {
		shell_fprintf(sh, SHELL_WARNING, "<%s>", *word);
	}
	shell_print(sh, "%zu", argc);
	return 0;
}

static int wipe(const struct shell *sh, size_t argc, char **argv)
{
	wipes++;
	return 0;
}

static int jam(const struct shell *sh, size_t argc, char **argv)
{
	shell_error(sh, "It is stuck");
	return -EIO;
}

static int flood(const struct shell *sh, size_t argc, char **argv)
{
	for (int line = 0; line < 1000; line++) {
		shell_print(sh, "line %d", line);
	}
	return 0;
}

static int linger(const struct shell *sh, size_t argc, char **argv)
{
	k_sem_take(&released, K_FOREVER);
	shell_print(sh, "at last");
	return 0;
}

SHELL_STATIC_SUBCMD_SET_CREATE(disk_commands, SHELL_CMD(wipe, NULL, "", wipe),
			       SHELL_CMD_ARG(label, NULL, "label DISK NAME", show, 3, 0),
			       SHELL_SUBCMD_SET_END);
SHELL_CMD_REGISTER(disk, &disk_commands, "", show);
SHELL_CMD_REGISTER(wipe, NULL, "", wipe);
SHELL_CMD_REGISTER(jam, NULL, "", jam);
SHELL_CMD_REGISTER(flood, NULL, "", flood);
SHELL_CMD_REGISTER(linger, NULL, "", linger);

AGENTGATT_SHELL_ARGS_DEFINE(disk, "disk", "Shows its words", AGENTGATT_READS);
AGENTGATT_SHELL_ARGS_DEFINE(label, "disk label sd0", "Has a fixed argument", AGENTGATT_ACTS);
AGENTGATT_SHELL_DEFINE(jam, "jam", "Fails", AGENTGATT_ACTS);
AGENTGATT_SHELL_DEFINE(flood, "flood", "Prints too much", AGENTGATT_READS);
AGENTGATT_SHELL_DEFINE(linger, "linger", "Waits", AGENTGATT_READS);
AGENTGATT_SHELL_DEFINE(absent, "absent", "Does not exist", AGENTGATT_READS);

static void nothing_was_wiped(void *unused)
{
	zassert_equal(wipes, 0);
}

ZTEST_SUITE(shell, NULL, NULL, NULL, nothing_was_wiped, NULL);

ZTEST(shell, test_an_argument_stays_one_argument_and_reaches_no_other_command)
{
	static const char *const words[] = {
		"wipe", "w*",       "wip?",    "a b",          "",
		"-h",   "x\\nwipe", "x; wipe", "\\' wipe \\'", "\\\\x41",
	};
	char arguments[64];

	ARRAY_FOR_EACH(words, i) {
		snprintk(arguments, sizeof(arguments), "{'args':['%s']}", words[i]);
		client_call(first, 1, "shell.disk", arguments);
		client_expect(first, "'text':'<disk><%s>2\\n'", words[i]);
	}
}

ZTEST(shell, test_the_listed_words_come_first_and_the_count_is_checked)
{
	client_call(first, 1, "shell.label", "{'args':['my card']}");
	client_expect(first, "<label><sd0><my card>3");
	client_call(first, 2, "shell.label", "{}");
	client_expect(first, "Wrong number of arguments for label: label DISK NAME");
	client_call(first, 3, "shell.label", "{'args':['a','b']}");
	client_expect(first, "Wrong number of arguments");
}

ZTEST(shell, test_what_was_not_listed_cannot_be_reached)
{
	client_call(first, 1, "shell.wipe", "{}");
	client_expect(first, "'error'");
	client_call(first, 2, "shell.flood", "{'args':['wipe']}");
	client_expect(first, "'isError':true");
	client_call(first, 3, "shell.absent", "{}");
	client_expect(first, "no such shell command");
}

ZTEST(shell, test_a_failure_has_the_status_and_the_output)
{
	client_call(first, 1, "shell.jam", "{}");
	zassert_not_null(strstr(client_expect(first, "'isError':true"), "-5: It is stuck"));
}

ZTEST(shell, test_output_that_was_cut_says_so_and_the_next_call_leaves_it_alone)
{
	first->stalled = true;
	client_call(first, 1, "shell.flood", "{}");
	client_call(second, 1, "shell.disk", "{}");
	k_msleep(100);
	first->stalled = false;
	agentgatt_on_sent(first->channel.link);
	zassert_not_null(strstr(client_expect(first, "'line 0\\nline 1\\n"), "[cut here"));
	client_expect(second, "'text':'<disk>1\\n'");
}

ZTEST(shell, test_a_command_that_waits_holds_up_neither_pings_nor_pins)
{
	client_call(first, 1, "shell.linger", "{}");
	k_msleep(100);
	client_ping(first);
	client_call(first, 2, "relay.set", "{'active':false}");
	client_expect(first, "'inactive'");
	k_sem_give(&released);
	client_expect(first, "at last");
}
