//! The device's one serial line. Its functions must not run at the same time as one another.

use core::mem::MaybeUninit;

use agentgatt_serial::endpoint::{Endpoint, Port};
use agentgatt_serial::frame::HEADER;

use crate::{agentgatt_fragment, agentgatt_link, agentgatt_on_request, agentgatt_output, pointer};

/// How much longer than the largest request a serial line's buffer is.
pub const AGENTGATT_SERIAL_HEADER: u32 = 5;
const _: () = assert!(AGENTGATT_SERIAL_HEADER as usize == HEADER);

/// Room for all that one `agentgatt_serial_send` may write.
pub const AGENTGATT_SERIAL_BURST: u32 = 576;
const FRAGMENT: usize = 128;

/// What the library needs of a serial line. No member may be NULL.
#[repr(C)]
pub struct agentgatt_serial_config {
    /// Opens a link with one credit, for a host that has come. Returns it, or 0 to refuse.
    pub open: unsafe extern "C" fn() -> agentgatt_link,
    /// Closes that link.
    pub close: unsafe extern "C" fn(),
    /// Queues bytes for the line, without waiting. It may drop those that do not fit.
    pub write: unsafe extern "C" fn(data: *const u8, size: usize),
    /// Holds a request until its CRC has been checked.
    pub buffer: *mut u8,
    /// At least `max_message + AGENTGATT_SERIAL_HEADER`.
    pub buffer_size: usize,
    /// The link is closed after this long with no word from the host.
    pub host_timeout_ms: u32,
}

struct Line {
    config: &'static agentgatt_serial_config,
    link: agentgatt_link,
}

// SAFETY, for each call: the port vouches for its functions, and the bytes are a slice's.
impl Port for Line {
    fn open(&mut self) -> bool {
        self.link = unsafe { (self.config.open)() };
        self.link != 0
    }

    fn close(&mut self) {
        unsafe { (self.config.close)() }
    }

    fn deliver(&mut self, bytes: &[u8]) -> bool {
        unsafe { agentgatt_on_request(self.link, bytes.as_ptr(), bytes.len()) == 0 }
    }

    fn write(&mut self, bytes: &[u8]) {
        unsafe { (self.config.write)(bytes.as_ptr(), bytes.len()) }
    }
}

static mut SERIAL: MaybeUninit<(Endpoint, Line)> = MaybeUninit::uninit();

/// Only after `agentgatt_serial_init`, and for one caller at a time.
unsafe fn serial() -> &'static mut (Endpoint, Line) {
    unsafe { &mut *(&raw mut SERIAL).cast() }
}

/// Starts the serial line, before any other `agentgatt_serial_` call. `config` lives for ever.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentgatt_serial_init(config: *const agentgatt_serial_config) {
    let config = unsafe { &*config };
    unsafe { SERIAL = MaybeUninit::new((Endpoint::default(), Line { config, link: 0 })) };
}

/// Takes the line's bytes, if any have come, and closes the link of a host that has gone.
///
/// Returns the milliseconds until it is due again even with no bytes, or `AGENTGATT_FOREVER`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentgatt_serial_receive(
    data: *const u8,
    size: usize,
    now_ms: u32,
) -> u32 {
    let (endpoint, line) = unsafe { serial() };
    let config = line.config;
    let buffer = unsafe { pointer::slice_mut(config.buffer, config.buffer_size) };
    endpoint.expire(now_ms, config.host_timeout_ms, line);
    endpoint.receive(unsafe { pointer::slice(data, size) }, buffer, now_ms, line);
    endpoint.expire(now_ms, config.host_timeout_ms, line)
}

/// Inside `send`, for the serial link: passes the next fragment on. Call `agentgatt_on_sent` once
/// there is room for another `AGENTGATT_SERIAL_BURST` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentgatt_serial_send(output: *mut agentgatt_output) {
    let (endpoint, line) = unsafe { serial() };
    let mut fragment = [0; FRAGMENT];
    let len = unsafe { agentgatt_fragment(output, fragment.as_mut_ptr(), FRAGMENT) };
    endpoint.send(fragment.get(..len).unwrap_or_default(), line);
}

/// Ends the session from the device's side, as `drop` must, and tells the host.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentgatt_serial_drop() {
    let (endpoint, line) = unsafe { serial() };
    endpoint.close(line);
}
