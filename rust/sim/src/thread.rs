//! The device's thread: it polls the library and ticks the motor, and sleeps when neither is due.

use std::ffi::{CStr, c_char};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{LazyLock, OnceLock};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use agentgatt_ffi::{AGENTGATT_FOREVER, agentgatt_config, agentgatt_init, agentgatt_poll};
use tokio::sync::Notify;

unsafe extern "C" {
    safe static sim_tick_ms: u32;
    safe fn motor_tick();
    fn sim_config(version: *const c_char) -> &'static agentgatt_config;
}

/// Whether the motor wants its ticks.
pub static TICKING: AtomicBool = AtomicBool::new(false);
/// Notified after each poll, which may have made room for input.
pub static POLLED: Notify = Notify::const_new();

static THREAD: OnceLock<Thread> = OnceLock::new();

/// What the links need to know of the configuration.
pub struct Started {
    pub links: u32,
    /// `-EAGAIN`.
    pub again: i32,
}

/// Starts the device, unless it is running.
pub fn start() -> Result<&'static Started, &'static String> {
    static STARTED: OnceLock<Result<Started, String>> = OnceLock::new();
    STARTED.get_or_init(boot).as_ref()
}

fn boot() -> Result<Started, String> {
    let version = concat!(env!("CARGO_PKG_VERSION"), "\0");
    let mut why = [0; 200];
    // SAFETY: this runs once, the version is static, and `why` is as long as it is said to be.
    let config = unsafe {
        let config = sim_config(version.as_ptr().cast());
        if agentgatt_init(config, why.as_mut_ptr(), why.len()) != 0 {
            return Err(CStr::from_ptr(why.as_ptr()).to_string_lossy().into());
        }
        config
    };
    let builder = thread::Builder::new().name("agentgatt-sim".into());
    let handle = builder.spawn(run).map_err(|error| error.to_string())?;
    THREAD.get_or_init(|| handle.thread().clone());
    Ok(Started {
        links: config.limits.links,
        again: -i32::from(config.errnos.again),
    })
}

/// The device's clock, which starts with it and wraps.
pub fn now_ms() -> u32 {
    static BOOTED: LazyLock<Instant> = LazyLock::new(Instant::now);
    BOOTED.elapsed().as_millis() as u32
}

fn run() {
    let mut ticked = 0u32;
    loop {
        let now = now_ms();
        if !TICKING.load(SeqCst) {
            ticked = now;
        } else if now.wrapping_sub(ticked) >= sim_tick_ms {
            ticked = now;
            motor_tick();
        }
        // SAFETY: no other thread polls.
        let mut wait = unsafe { agentgatt_poll(now) };
        POLLED.notify_waiters();
        if TICKING.load(SeqCst) {
            wait = wait.min(sim_tick_ms - now.wrapping_sub(ticked));
        }
        match wait {
            AGENTGATT_FOREVER => thread::park(),
            wait => thread::park_timeout(Duration::from_millis(wait.into())),
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn sim_wake() {
    if let Some(thread) = THREAD.get() {
        thread.unpark();
    }
}
