/* The hardware, in the place of your SDK and its Bluetooth stack. */
#ifndef BOARD_H_
#define BOARD_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void board_start(void);
uint32_t board_uptime_ms(void);
void board_write(const uint8_t *data, size_t size);
void board_set_pump(bool on);
bool board_pump_is_on(void);

/* Returns what board_unmask() needs to restore the previous state. */
uint32_t board_mask(void);
void board_unmask(uint32_t key);

/* Returns when an interrupt is due, even a masked one. */
void board_sleep(void);

/* The application defines these. Interrupts call them, for each byte and each millisecond. */
void on_byte(uint8_t byte);
void on_tick(void);

#endif
