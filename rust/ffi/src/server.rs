//! The one device of a program: starting it, polling it, and its errors as `errno` values.

use core::cell::UnsafeCell;
use core::ffi::c_char;
use core::mem::MaybeUninit;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use agentgatt_core::Error;
use agentgatt_core::catalog::verify::{OFF, Place, Problem};
use agentgatt_core::device::{Definition, Device};
use agentgatt_core::json::write::Writer;
use agentgatt_core::mailbox::Mailbox;
use agentgatt_core::reply::Reply;
use agentgatt_core::session::{self, FOREVER, Pending, Session};
use agentgatt_core::ticket::Ticket;
use agentgatt_core::watch::Watch;

use crate::memory::Arena;
use crate::{agentgatt_config, pointer};

/// From `agentgatt_poll`: nothing is due until `wake` is called.
pub const AGENTGATT_FOREVER: u32 = 0xffff_ffff_u32;
const _: () = assert!(AGENTGATT_FOREVER == FOREVER);

// These have the same value in every C library.
pub(crate) const ENOENT: i32 = 2;
const EACCES: i32 = 13;
const EBUSY: i32 = 16;
pub(crate) const ENODEV: i32 = 19;
pub(crate) const EINVAL: i32 = 22;

/// cbindgen:ignore
pub(crate) type Hub = agentgatt_core::hub::Hub<agentgatt_config>;

/// All in one place, so that a function needs only one address.
struct Server {
    is_started: AtomicBool,
    is_polling: AtomicBool,
    hub: UnsafeCell<MaybeUninit<Hub>>,
    sessions: UnsafeCell<MaybeUninit<*mut [Session<agentgatt_config>]>>,
}

// SAFETY: the cells are written only while `is_started` is clear, and one thread uses the sessions.
unsafe impl Sync for Server {}

static SERVER: Server = Server {
    is_started: AtomicBool::new(false),
    is_polling: AtomicBool::new(false),
    hub: UnsafeCell::new(MaybeUninit::uninit()),
    sessions: UnsafeCell::new(MaybeUninit::uninit()),
};

pub(crate) fn hub() -> Option<&'static Hub> {
    // SAFETY: it is written before `is_started` is set, and only read afterwards.
    let hub = || unsafe { &*SERVER.hub.get().cast() };
    SERVER.is_started.load(Acquire).then(hub)
}

/// 0, or the negative `errno` value.
pub(crate) fn errno(result: Result<(), Error>) -> i32 {
    result.map_or_else(error_code, |()| 0)
}

#[inline(never)]
fn error_code(error: Error) -> i32 {
    let Some(errnos) = hub().map(|hub| &hub.device.errnos) else {
        return -ENODEV;
    };
    -match error {
        Error::Stale => errnos.stale.into(),
        Error::TooLarge => errnos.msgsize.into(),
        Error::Full => errnos.nobufs.into(),
        Error::Busy => EBUSY,
        Error::Invalid => EINVAL,
        Error::Absent => ENOENT,
        Error::Unsupported => errnos.notsup.into(),
        Error::Refused => EACCES,
    }
}

/// Runs `with` on the started device, and gives its result as `errno` does.
#[allow(dead_code, reason = "only optional features use it")]
pub(crate) fn with_hub(with: impl FnOnce(&'static Hub) -> Result<(), Error>) -> i32 {
    errno(hub().ok_or(Error::Stale).and_then(with))
}

unsafe fn start(config: &'static agentgatt_config, place: &mut Place) -> Result<(), Problem> {
    let limits = &config.limits;
    if let Err(name) = limits.check() {
        place.key = name.as_bytes();
        return Err("out of range");
    }
    if config.send.is_none() || config.drop.is_none() {
        return Err("send or drop is NULL");
    }
    let mut defs = config.definitions().iter();
    if cfg!(feature = "blocking")
        && config.defer.is_none()
        && let Some(def) = defs.find(|def| def.blocking)
    {
        place.key = def.key();
        return Err(OFF);
    }
    let no_room = "memory: too small or misaligned";
    let slots = if cfg!(feature = "pending") {
        limits.pending
    } else {
        0
    };
    let event_size = if cfg!(feature = "events") {
        limits.event_size
    } else {
        0
    };
    let watches = if cfg!(feature = "subscriptions") {
        limits.subscriptions
    } else {
        0
    };
    // SAFETY: nothing else uses the block, or the statics, while `is_started` is clear.
    let mut arena = unsafe { Arena::new(config) }.ok_or(no_room)?;
    let mailboxes = arena.array(limits.links, |arena, _| {
        let tickets = arena.array(slots, |arena, _| {
            let reply = arena.array(1, |arena, _| {
                arena.buffer(limits.pending_reply_size).map(Reply::new)
            })?;
            reply.first_mut().map(Ticket::new)
        })?;
        let hashes = arena.array(watches, |_, _| Some(0))?;
        Some(Mailbox::new(tickets, arena.buffer(event_size)?, hashes))
    });
    let mailboxes: &[_] = mailboxes.ok_or(no_room)?;
    let hub = Hub::new(config, mailboxes);
    // SAFETY: as above.
    let hub: &Hub = unsafe { &mut *SERVER.hub.get() }.write(hub);
    hub.start(slots as usize, place)?;
    let sessions = arena.array(limits.links, |arena, index| {
        let calls = arena.array(slots, |_, _| Some(Pending::default()))?;
        let (reply, events) = (arena.buffer(limits.reply_size)?, arena.buffer(event_size)?);
        let watches = arena.array(watches, |_, _| Some(Watch::default()))?;
        Some(Session::new(
            hub,
            mailboxes.get(index)?,
            reply,
            calls,
            events,
            watches,
        ))
    });
    // SAFETY: as above.
    unsafe { &mut *SERVER.sessions.get() }.write(sessions.ok_or(no_room)?);
    Ok(())
}

/// Starts the device. Until it has, the other functions do nothing or return `-ENODEV`. Call it
/// once; a second call forgets everything, and no other call may be under way.
///
/// Returns 0, or `-EINVAL` with a string in `why` that names the bad limit or definition.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentgatt_init(
    config: *const agentgatt_config,
    why: *mut c_char,
    why_size: usize,
) -> i32 {
    SERVER.is_started.store(false, Release);
    let mut place = Place::default();
    let result = unsafe { start(&*config, &mut place) };
    SERVER.is_started.store(result.is_ok(), Release);
    let Err(problem) = result else {
        return 0;
    };
    let why = unsafe { pointer::slice_mut(why.cast(), why_size) };
    let len = Writer::fill(why, |out| place.explain(out, problem)).unwrap_or(usize::MAX);
    if let Some(end) = why.get_mut(len.min(why_size.wrapping_sub(1))) {
        *end = 0;
    }
    -EINVAL
}

/// Does a share of each link's work: cancel hooks, one request and its handler, time limits and
/// output. Call it from one thread, with a clock that may wrap.
///
/// Returns the milliseconds until it is due again, unless `wake` comes first: 0 if work is left,
/// or `AGENTGATT_FOREVER`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentgatt_poll(now_ms: u32) -> u32 {
    // A handler that waits by running the main loop must not find its own call again.
    let Some(hub) = hub().filter(|_| !SERVER.is_polling.load(Relaxed)) else {
        return FOREVER;
    };
    SERVER.is_polling.store(true, Relaxed);
    // SAFETY: only this thread uses the sessions.
    let sessions = unsafe { &mut *SERVER.sessions.get().read().assume_init() };
    let wait = session::poll(hub, sessions, now_ms);
    SERVER.is_polling.store(false, Relaxed);
    wait
}

/// Copies Meta, from `offset` on, into `buffer`. Returns Meta's whole length, at most 512.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentgatt_meta(buffer: *mut u8, size: usize, offset: usize) -> usize {
    hub().map_or(0, |hub| {
        hub.read_meta(unsafe { pointer::slice_mut(buffer, size) }, offset)
    })
}
