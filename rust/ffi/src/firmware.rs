//! What a staticlib in C firmware needs beside the ABI.

// The port defines these; `agentgatt.h` says how.
unsafe extern "C" {
    fn agentgatt_port_lock() -> u32;
    fn agentgatt_port_unlock(key: u32);
}

struct PortLock;
critical_section::set_impl!(PortLock);

// SAFETY: the port promises mutual exclusion.
unsafe impl critical_section::Impl for PortLock {
    unsafe fn acquire() -> u32 {
        unsafe { agentgatt_port_lock() }
    }

    unsafe fn release(key: u32) {
        unsafe { agentgatt_port_unlock(key) }
    }
}

/// No code path panics, so this is never linked.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    loop {
        core::hint::spin_loop();
    }
}
