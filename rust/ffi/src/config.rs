//! What a port gives the library: identity, limits, memory and a transport.

use core::ffi::{c_char, c_void};
use core::ops::Range;
use core::ptr;

use agentgatt_core::call::{Call, Status};
use agentgatt_core::device::{Device, DropReason, Hook, Limits};
use agentgatt_core::handle::{Link, Request};
use agentgatt_core::session::Fragment;

use crate::{AGENTGATT_TOOL_PENDING, agentgatt_def, agentgatt_request, agentgatt_status};
use crate::{agentgatt_link, agentgatt_output, memory, pointer};

/// Half a frame was followed by silence.
pub const AGENTGATT_DROP_HALF_FRAME: u32 = 1;
/// The host wrote past the window.
pub const AGENTGATT_DROP_OVERRUN: u32 = 2;
/// Output did not move.
pub const AGENTGATT_DROP_STALLED: u32 = 3;
/// `send` failed with something other than `-EAGAIN`.
pub const AGENTGATT_DROP_SEND_FAILED: u32 = 4;

const _: () = {
    assert!(DropReason::HalfFrame as u32 == AGENTGATT_DROP_HALF_FRAME);
    assert!(DropReason::Overrun as u32 == AGENTGATT_DROP_OVERRUN);
    assert!(DropReason::Stalled as u32 == AGENTGATT_DROP_STALLED);
    assert!(DropReason::SendFailed as u32 == AGENTGATT_DROP_SEND_FAILED);
};

/// Sizes are in bytes. `AGENTGATT_DEFAULT_LIMITS` is an initializer.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct agentgatt_limits {
    /// Connections at one time: 1 to 32.
    pub links: u32,
    /// The longest request: 256 to 16,384.
    pub max_message: u32,
    /// Each link's receive buffer: from `max_message + 2 + AGENTGATT_WINDOW_SPARE` to 32,768.
    pub window: u32,
    /// The longest answer that a handler can have copied: 64 to 32,768.
    pub reply_size: u32,
    /// Pending calls on each link: 0 to 32.
    pub pending: u32,
    /// The longest answer that a pending or blocking call can have copied: 64 to 32,768.
    pub pending_reply_size: u32,
    /// The longest event, topic and text together: 0 to 32,768. A link has room for two.
    pub event_size: u32,
    /// How long a pending call may take, unless its definition says.
    pub call_timeout_ms: u32,
    /// How long a cancelled call keeps its slot.
    pub grace_ms: u32,
    /// The silence after half a frame that drops the link.
    pub frame_timeout_ms: u32,
    /// How long output may stand still before the link is dropped.
    pub stall_timeout_ms: u32,
    /// Resources and `subscriptions/listen` requests that a link may follow, together: 0 to 31.
    pub subscriptions: u32,
}

/// The `errno` values on which C libraries differ. `AGENTGATT_ERRNOS` is an initializer.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct agentgatt_errnos {
    pub again: u16,
    pub canceled: u16,
    pub msgsize: u16,
    pub nobufs: u16,
    pub stale: u16,
    pub notsup: u16,
}

/// It and all that it points to must stay, unchanged, for as long as the library is used.
/// The callbacks run inside `agentgatt_poll`, except `wake`. Only `send` and `drop` are needed.
#[repr(C)]
pub struct agentgatt_config {
    /// The name in Meta and `serverInfo`.
    pub name: *const c_char,
    /// The firmware's version.
    pub version: *const c_char,
    /// Advice to the agent, or NULL.
    pub instructions: *const c_char,
    /// The tools, resources and prompts.
    pub defs: *const *const agentgatt_def,
    pub def_count: usize,
    /// `AGENTGATT_MEMORY_SIZE` bytes, aligned like a pointer.
    pub memory: *mut c_void,
    pub memory_size: usize,
    pub limits: agentgatt_limits,
    pub errnos: agentgatt_errnos,
    /// Gets one fragment from `agentgatt_fragment` and sends it, without blocking. Returns 0,
    /// which uses a credit, or `-EAGAIN` to be offered it again. Any other error drops the link.
    pub send:
        Option<unsafe extern "C" fn(link: agentgatt_link, output: *mut agentgatt_output) -> i32>,
    /// The library has closed the link: disconnect it. `reason` is an `AGENTGATT_DROP_` value.
    pub drop: Option<unsafe extern "C" fn(link: agentgatt_link, reason: u32)>,
    /// Has `agentgatt_poll` called soon. It is called from any thread or interrupt.
    pub wake: Option<unsafe extern "C" fn()>,
    /// A link came or went.
    pub link_changed: Option<unsafe extern "C" fn(link: agentgatt_link, up: bool)>,
    /// Asked before each call, read or prompt. Returns 0 to allow it, anything else to refuse.
    pub authorize:
        Option<unsafe extern "C" fn(link: agentgatt_link, def: *const agentgatt_def) -> i32>,
    /// Copies `args`, and has another thread pass them to `agentgatt_run`. Returns 0, or an error
    /// if there is no room. Needed for `.blocking` tools.
    pub defer: Option<
        unsafe extern "C" fn(
            request: agentgatt_request,
            def: *const agentgatt_def,
            args: *const u8,
            size: usize,
        ) -> i32,
    >,
}

impl agentgatt_config {
    pub(crate) fn status(&self, status: agentgatt_status) -> Status {
        match status {
            AGENTGATT_TOOL_PENDING => Status::Pending,
            0 => Status::Done,
            code if code == -i32::from(self.errnos.canceled) => Status::Cancelled,
            code => Status::Failed(code),
        }
    }
}

// SAFETY, for each block: the port vouches for the configuration, and the core keeps the promises
// in the trait's descriptions.
impl Device for agentgatt_config {
    type Def = agentgatt_def;

    fn name(&self) -> &[u8] {
        Self::string(self.name.expose_provenance())
    }

    fn version(&self) -> &[u8] {
        Self::string(self.version.expose_provenance())
    }

    fn instructions(&self) -> &[u8] {
        Self::string(self.instructions.expose_provenance())
    }

    fn limits(&self) -> Limits {
        Limits {
            max_message: self.limits.max_message as usize,
            window: self.limits.window as usize,
            call_timeout_ms: self.limits.call_timeout_ms,
            grace_ms: self.limits.grace_ms,
            frame_timeout_ms: self.limits.frame_timeout_ms,
            stall_timeout_ms: self.limits.stall_timeout_ms,
        }
    }

    fn definitions(&self) -> &'static [&'static agentgatt_def] {
        unsafe { pointer::slice(self.defs.cast(), self.def_count) }
    }

    fn inbox<R>(&self, link: usize, range: Range<usize>, with: impl FnOnce(&mut [u8]) -> R) -> R {
        debug_assert!(range.start <= range.end && range.end <= self.limits.window as usize);
        with(unsafe {
            let start = memory::inbox(self, link).add(range.start);
            core::slice::from_raw_parts_mut(start, range.end - range.start)
        })
    }

    fn send(&self, link: Link, fragment: &mut Fragment<Self>) -> nb::Result<(), ()> {
        match unsafe { self.send.ok_or(())?(link.0, ptr::from_mut(fragment).cast()) } {
            0 => Ok(()),
            code if code == -i32::from(self.errnos.again) => Err(nb::Error::WouldBlock),
            _ => Err(nb::Error::Other(())),
        }
    }

    fn drop_link(&self, link: Link, reason: DropReason) {
        if let Some(drop) = self.drop {
            unsafe { drop(link.0, reason as u32) }
        }
    }

    fn link_changed(&self, link: Link, up: bool) {
        if let Some(link_changed) = self.link_changed {
            unsafe { link_changed(link.0, up) }
        }
    }

    fn wake(&self) {
        if let Some(wake) = self.wake {
            unsafe { wake() }
        }
    }

    fn authorize(&self, link: Link, def: &agentgatt_def) -> bool {
        self.authorize
            .is_none_or(|authorize| unsafe { authorize(link.0, def) } == 0)
    }

    fn run(&self, call: &mut Call<Self>) -> Status {
        self.status(unsafe { (call.def.run)(ptr::from_mut(call).cast()) })
    }

    fn preview(&self, call: &mut Call<Self>) -> Option<Status> {
        let preview = call.def.preview?.run;
        Some(self.status(unsafe { preview(ptr::from_mut(call).cast()) }))
    }

    fn resume(&self, call: &mut Call<Self>) -> Status {
        let hook = call.def.resume;
        self.status(hook.map_or(0, |hook| unsafe { hook(ptr::from_mut(call).cast()) }))
    }

    fn complete(&self, call: &mut Call<Self>, argument: &[u8]) {
        if let Some(hook) = call.def.complete {
            let typed = call.readable().as_ptr().cast();
            unsafe { hook(ptr::from_mut(call).cast(), argument.as_ptr().cast(), typed) }
        }
    }

    fn defer(&self, request: Request, def: &agentgatt_def, arguments: &[u8]) -> bool {
        let (args, size) = (arguments.as_ptr(), arguments.len());
        self.defer
            .is_some_and(|defer| unsafe { defer(request.0, def, args, size) } == 0)
    }

    fn bytes(address: usize, len: usize) -> &'static [u8] {
        unsafe { pointer::slice(ptr::with_exposed_provenance(address), len) }
    }

    #[inline(never)]
    fn string(address: usize) -> &'static [u8] {
        unsafe { pointer::string(ptr::with_exposed_provenance(address)) }
    }

    fn invoke(hook: Hook) {
        let function = ptr::with_exposed_provenance::<()>(hook.function.get());
        unsafe {
            let function: unsafe extern "C" fn(*mut c_void) = core::mem::transmute(function);
            function(ptr::with_exposed_provenance_mut(hook.context));
        }
    }
}
