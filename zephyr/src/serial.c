/* SPDX-License-Identifier: Apache-2.0 */

/* The serial transport: moves bytes between a UART and the library, which does the framing. */

#include "channel.h"

#include <zephyr/drivers/uart.h>
#include <zephyr/sys/ring_buffer.h>

#define UART_NODE DT_CHOSEN(agentgatt_uart)

#if defined(CONFIG_SHELL_BACKEND_SERIAL) && DT_HAS_CHOSEN(zephyr_shell_uart)
BUILD_ASSERT(!DT_SAME_NODE(UART_NODE, DT_CHOSEN(zephyr_shell_uart)),
	     "The shell would read agentgatt,uart too: choose another port for one of them");
#endif

static const struct device *const uart = DEVICE_DT_GET(UART_NODE);
static struct agentgatt_channel channel;
static struct k_sem wanted = Z_SEM_INITIALIZER(wanted, 0, 1);
/* Whether the link's one credit is with us. */
static bool sending;

/* Each ring has one writer and one reader, and so needs no lock. */
RING_BUF_DECLARE(agentgatt_serial_rx, 256);
/* An answer to the host may get in ahead of a burst. */
RING_BUF_DECLARE(agentgatt_serial_tx, AGENTGATT_SERIAL_BURST + 192);

static void fill_rx(void)
{
	uint8_t *bytes;
	uint32_t room = ring_buf_put_claim(&agentgatt_serial_rx, &bytes, UINT32_MAX);
	int size = room > 0 ? uart_fifo_read(uart, bytes, room) : 0;

	ring_buf_put_finish(&agentgatt_serial_rx, MAX(size, 0));
	/* USB then holds the host back, as does a UART with flow control. */
	if (room == 0) {
		uart_irq_rx_disable(uart);
	}
}

static void drain_tx(void)
{
	uint8_t *bytes;
	uint32_t ready = ring_buf_get_claim(&agentgatt_serial_tx, &bytes, UINT32_MAX);
	int size = ready > 0 ? uart_fifo_fill(uart, bytes, ready) : 0;

	ring_buf_get_finish(&agentgatt_serial_tx, MAX(size, 0));
	/* A driver that is ready and takes nothing would keep interrupting. */
	if (size <= 0) {
		uart_irq_tx_disable(uart);
	}
}

static void on_interrupt(const struct device *unused, void *unused_data)
{
	uart_irq_update(uart);
	if (uart_irq_rx_ready(uart) > 0) {
		fill_rx();
		k_sem_give(&wanted);
	}
	if (uart_irq_tx_ready(uart) > 0) {
		drain_tx();
		if (ring_buf_is_empty(&agentgatt_serial_tx)) {
			k_sem_give(&wanted);
		}
	}
}

static void write_bytes(const uint8_t *data, size_t size)
{
	ring_buf_put(&agentgatt_serial_tx, data, size);
	uart_irq_tx_enable(uart);
}

static int32_t send_fragment(struct agentgatt_channel *unused, agentgatt_output *output)
{
	agentgatt_serial_send(output);
	sending = true;
	k_sem_give(&wanted);
	return 0;
}

static void dropped(struct agentgatt_channel *unused)
{
	agentgatt_serial_drop();
}

static agentgatt_link open_link(void)
{
	static const struct agentgatt_transport transport = {"serial", send_fragment, dropped};

	sending = false;
	return agentgatt_channel_open(&channel, &transport, 1) == 0 ? channel.link : 0;
}

static void close_link(void)
{
	agentgatt_channel_close(&channel);
}

static uint8_t request[CONFIG_AGENTGATT_MAX_MESSAGE + AGENTGATT_SERIAL_HEADER];
static const agentgatt_serial_config config = {
	.open = open_link,
	.close = close_link,
	.write = write_bytes,
	.buffer = request,
	.buffer_size = sizeof(request),
	.host_timeout_ms = CONFIG_AGENTGATT_SERIAL_HOST_TIMEOUT_MS,
};

static void serve(void *unused1, void *unused2, void *unused3)
{
	if (!device_is_ready(uart) || uart_irq_callback_set(uart, on_interrupt) != 0) {
		printk("AgentGATT cannot use %s: it is not ready, or has no interrupts\n",
		       uart->name);
		return;
	}
	agentgatt_serial_init(&config);

	while (true) {
		uint8_t bytes[64];
		uint32_t size = ring_buf_get(&agentgatt_serial_rx, bytes, sizeof(bytes));

		uart_irq_rx_enable(uart);
		if (!ring_buf_is_empty(&agentgatt_serial_tx)) {
			uart_irq_tx_enable(uart);
		}
		agentgatt_channels_lock();

		uint32_t ms = agentgatt_serial_receive(bytes, size, k_uptime_get_32());

		if (sending && ring_buf_is_empty(&agentgatt_serial_tx)) {
			sending = false;
			agentgatt_on_sent(channel.link);
		}
		agentgatt_channels_unlock();
		if (size == 0) {
			k_sem_take(&wanted, ms == AGENTGATT_FOREVER ? K_FOREVER : K_MSEC(ms));
		}
	}
}

/* Above the handlers, so that a slow one does not make the device look dead. */
K_KERNEL_THREAD_DEFINE(agentgatt_serial, CONFIG_AGENTGATT_SERIAL_STACK_SIZE, serve, NULL, NULL,
		       NULL, CONFIG_AGENTGATT_THREAD_PRIORITY - 1, 0, 0);
