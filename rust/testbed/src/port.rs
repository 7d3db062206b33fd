//! The callbacks that the library and the C tools make, and the record that they keep.

use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::ffi::{CString, c_void};
use std::rc::Rc;

use agentgatt_ffi::*;

use crate::testbed_errnos;

/// Something that the device did, other than send.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Happening {
    /// A handler ran. `request` is 0 unless the call may be pending.
    Ran {
        tag: u32,
        request: agentgatt_request,
    },
    /// A cancel hook ran.
    Cancelled {
        request: agentgatt_request,
        reason: u32,
    },
    /// [`release`] ran with this context.
    Released(usize),
    /// The library gave up on a link.
    Dropped { link: agentgatt_link, reason: u32 },
    /// A link came or went.
    Changed { link: agentgatt_link, up: bool },
}

/// One link's radio.
#[derive(Default)]
pub struct Radio {
    pub fragment_size: usize,
    pub is_out_of_buffers: bool,
    pub in_flight: VecDeque<Vec<u8>>,
}

pub type Handler = Rc<dyn Fn(*mut agentgatt_call, u32) -> agentgatt_status>;
pub type CancelHook = Rc<dyn Fn(agentgatt_request, u32)>;

#[derive(Default)]
pub struct Port {
    pub radios: BTreeMap<agentgatt_link, Radio>,
    pub log: Vec<Happening>,
    pub woken: bool,
    pub handler: Option<Handler>,
    pub cancel_hook: Option<CancelHook>,
    pub refused_link: agentgatt_link,
    pub jobs: VecDeque<(agentgatt_request, Vec<u8>)>,
}

thread_local!(pub static PORT: RefCell<Port> = RefCell::default());

/// Adds to the device's log.
pub fn log(happening: Happening) {
    PORT.with_borrow_mut(|port| port.log.push(happening));
}

/// A hook that logs its context.
pub extern "C" fn release(context: *mut c_void) {
    log(Happening::Released(context.addr()));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn testbed_handle(call: *mut agentgatt_call, tag: u32) -> agentgatt_status {
    let (request, def) = unsafe { (agentgatt_call_request(call), &*agentgatt_call_def(call)) };
    log(Happening::Ran { tag, request });
    if let Some(handler) = PORT.with_borrow(|port| port.handler.clone()) {
        return handler(call, tag);
    }
    if def.r#async && def.kind == AGENTGATT_KIND_TOOL {
        return AGENTGATT_TOOL_PENDING;
    }
    let text = CString::new(format!("done {tag}")).unwrap();
    unsafe { agentgatt_text(call, text.as_ptr()) }
}

#[unsafe(no_mangle)]
extern "C" fn testbed_cancel(request: agentgatt_request, reason: u32) {
    log(Happening::Cancelled { request, reason });
    if let Some(hook) = PORT.with_borrow(|port| port.cancel_hook.clone()) {
        hook(request, reason);
    }
}

pub unsafe extern "C" fn send(link: agentgatt_link, output: *mut agentgatt_output) -> i32 {
    PORT.with_borrow_mut(|port| {
        let Some(radio) = port.radios.get_mut(&link) else {
            return -1;
        };
        let mut buffer = vec![0; radio.fragment_size];
        let len = unsafe { agentgatt_fragment(output, buffer.as_mut_ptr(), buffer.len()) };
        if radio.is_out_of_buffers {
            return -i32::from(testbed_errnos.again);
        }
        buffer.truncate(len);
        radio.in_flight.push_back(buffer);
        0
    })
}

pub extern "C" fn drop(link: agentgatt_link, reason: u32) {
    log(Happening::Dropped { link, reason });
}

pub extern "C" fn wake() {
    PORT.with_borrow_mut(|port| port.woken = true);
}

pub extern "C" fn link_changed(link: agentgatt_link, up: bool) {
    log(Happening::Changed { link, up });
}

pub extern "C" fn authorize(link: agentgatt_link, _: *const agentgatt_def) -> i32 {
    PORT.with_borrow(|port| -i32::from(link == port.refused_link))
}

/// The worker has room for two calls.
pub unsafe extern "C" fn defer(
    request: agentgatt_request,
    _: *const agentgatt_def,
    args: *const u8,
    size: usize,
) -> i32 {
    PORT.with_borrow_mut(|port| {
        if port.jobs.len() == 2 {
            return -1;
        }
        port.jobs.push_back((
            request,
            unsafe { std::slice::from_raw_parts(args, size) }.to_vec(),
        ));
        0
    })
}
