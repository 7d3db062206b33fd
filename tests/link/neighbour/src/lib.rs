//! An ordinary Rust library for firmware, with a panic handler and a way to reach it.
#![no_std]

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    loop {}
}

#[unsafe(no_mangle)]
pub extern "C" fn neighbour_divide(a: u32, b: u32) -> u32 {
    a / b
}
