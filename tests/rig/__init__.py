"""Stand-ins for hardware: a radio, devices on it, and a computer with BlueZ."""
