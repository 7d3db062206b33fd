//! Commits one fault, in C or in the library, to show that a sanitizer sees that code.
//! `cargo xtask test sanitizers` runs it. Nothing else should.

use std::ffi::c_int;
use std::{env, ptr, thread};

use agentgatt_testbed::Device;
use agentgatt_testbed::ffi::*;

unsafe extern "C" {
    fn testbed_increment(counter: *mut c_int);
}

/// Has two threads pass the same memory to `access`.
fn race<T>(memory: *mut T, access: fn(*mut T)) {
    let address = memory.expose_provenance();
    thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(move || {
                (0..1000).for_each(|_| access(ptr::with_exposed_provenance_mut(address)));
            });
        }
    });
}

fn main() {
    let _device = Device::default();
    let mut words: Vec<c_int> = vec![0; 8];
    let memory = words.as_mut_ptr();
    match env::args().nth(1).as_deref() {
        Some("overrun-in-c") => unsafe { testbed_increment(memory.add(words.len())) },
        Some("overrun-in-rust") => _ = unsafe { agentgatt_meta(memory.cast(), 512, 0) },
        Some("undefined-in-c") => unsafe { testbed_increment(&mut { c_int::MAX }) },
        Some("undefined-in-rust") => unsafe { _ = agentgatt_call_link(memory.byte_add(1).cast()) },
        Some("race-in-c") => race(memory, |memory| unsafe { testbed_increment(memory) }),
        Some("race-in-rust") => race(memory.cast(), |out| unsafe {
            _ = agentgatt_get_counters(out)
        }),
        other => panic!("there is no fault {other:?}"),
    }
}
