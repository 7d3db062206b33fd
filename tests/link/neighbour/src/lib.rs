//! An ordinary Rust library for firmware, with a panic handler, a way to reach it, and recursion.
#![no_std]

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    loop {}
}

#[unsafe(no_mangle)]
pub extern "C" fn neighbour_divide(a: u32, b: u32) -> u32 {
    a / b
}

#[inline(never)]
fn twice(step: &dyn Fn(u32) -> u32, n: u32) -> u32 {
    let step = core::hint::black_box(step);
    step(n - 1) ^ step(n / 2)
}

/// It calls itself only by way of a closure.
#[unsafe(no_mangle)]
pub extern "C" fn neighbour_descend(n: u32) -> u32 {
    match n {
        0 => 1,
        _ => twice(&|n| neighbour_descend(n) + 1, n),
    }
}
