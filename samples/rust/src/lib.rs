//! A pretend kettle, whose application is in Rust. `board.c` adds a tool in C.
#![no_std]

use core::ffi::CStr;

use agentgatt_tools::{Call, Ranged, object, tool};
use zephyr::time::{Duration, sleep};

object! {
    struct Target {
        /// The temperature to reach, in °C
        celsius: Ranged<20, 100>,
    }
}

object! {
    struct Water {
        /// Its temperature, in °C
        celsius: i32,
    }
}

fn boil(call: &Call, target: Target) -> Result<Water, &'static CStr> {
    let celsius = target.celsius.get();
    for reached in 20..celsius {
        if call.is_cancelled() {
            return Err(c"Switched off");
        }
        call.progress(reached as u32, celsius as u32);
        sleep(Duration::millis_at_least(100));
    }
    Ok(Water { celsius })
}

tool!(BOIL = boil(Target) -> Water, "kettle.boil", "Heat the water", Acts, blocking: true);

#[unsafe(no_mangle)]
extern "C" fn rust_main() {
    zephyr::printkln!("The kettle is ready");
}
