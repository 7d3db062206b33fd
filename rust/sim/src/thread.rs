//! The device's thread: it polls the library and ticks the firmware, and sleeps when neither is due.

use std::ffi::{CStr, c_char};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{LazyLock, OnceLock};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use agentgatt_ffi::{AGENTGATT_FOREVER, agentgatt_config, agentgatt_init, agentgatt_poll};
use tokio::sync::Notify;

use crate::Firmware;

unsafe extern "C" {
    fn sim_config(firmware: &Firmware, version: *const c_char) -> &'static agentgatt_config;
}

/// Whether the firmware wants its ticks.
static TICKING: AtomicBool = AtomicBool::new(false);
/// Notified after each poll, which may have made room for input.
pub static POLLED: Notify = Notify::const_new();

static THREAD: OnceLock<Thread> = OnceLock::new();

/// What the links need to know of the configuration.
pub struct Started {
    firmware: &'static Firmware,
    pub links: u32,
    /// `-EAGAIN`.
    pub again: i32,
}

/// Starts the device, unless it is running.
pub fn start(firmware: &'static Firmware) -> Result<&'static Started, &'static str> {
    static STARTED: OnceLock<Result<Started, String>> = OnceLock::new();
    match STARTED.get_or_init(|| boot(firmware)) {
        Ok(started) if std::ptr::eq(started.firmware, firmware) => Ok(started),
        Ok(_) => Err("this process already simulates other firmware"),
        Err(why) => Err(why),
    }
}

fn boot(firmware: &'static Firmware) -> Result<Started, String> {
    let version = concat!(env!("CARGO_PKG_VERSION"), "\0");
    let mut why = [0; 200];
    // SAFETY: this runs once, the version is static, and `why` is as long as it is said to be.
    let config = unsafe {
        let config = sim_config(firmware, version.as_ptr().cast());
        if agentgatt_init(config, why.as_mut_ptr(), why.len()) != 0 {
            return Err(CStr::from_ptr(why.as_ptr()).to_string_lossy().into());
        }
        config
    };
    let builder = thread::Builder::new().name("agentgatt-sim".into());
    let handle = builder
        .spawn(|| run(firmware))
        .map_err(|error| error.to_string())?;
    THREAD.get_or_init(|| handle.thread().clone());
    Ok(Started {
        firmware,
        links: config.limits.links,
        again: -i32::from(config.errnos.again),
    })
}

/// The device's clock, which starts with it and wraps.
pub fn now_ms() -> u32 {
    static BOOTED: LazyLock<Instant> = LazyLock::new(Instant::now);
    BOOTED.elapsed().as_millis() as u32
}

fn run(firmware: &Firmware) {
    let ticker = || firmware.tick.filter(|_| TICKING.load(SeqCst));
    let mut ticked = 0u32;
    loop {
        let now = now_ms();
        match ticker() {
            None => ticked = now,
            Some(tick) if now.wrapping_sub(ticked) >= firmware.tick_ms => {
                ticked = now;
                tick();
            }
            Some(_) => {}
        }
        // SAFETY: no other thread polls.
        let mut wait = unsafe { agentgatt_poll(now) };
        POLLED.notify_waiters();
        if ticker().is_some() {
            wait = wait.min(firmware.tick_ms - now.wrapping_sub(ticked));
        }
        match wait {
            AGENTGATT_FOREVER => thread::park(),
            wait => thread::park_timeout(Duration::from_millis(wait.into())),
        }
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn agentgatt_sim_ticker(on: bool) {
    TICKING.store(on, SeqCst);
}

#[unsafe(no_mangle)]
extern "C" fn sim_wake() {
    if let Some(thread) = THREAD.get() {
        thread.unpark();
    }
}
