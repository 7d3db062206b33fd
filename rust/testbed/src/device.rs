//! Starts the device, and moves its clock.

use std::cell::Cell;
use std::ffi::{CStr, CString};
use std::ptr;
use std::rc::Rc;
use std::sync::{Mutex, MutexGuard, PoisonError};

use agentgatt_ffi::*;

use crate::port::{self, Happening, PORT};
use crate::{Host, testbed_errnos, testbed_limits, testbed_memory_size, testbed_tools};

/// The definitions in one of the C files' tables.
pub fn table(first: &'static *const agentgatt_def) -> Vec<*const agentgatt_def> {
    let first = ptr::from_ref(first);
    let defs = (0..).map(|index| unsafe { first.add(index).read() });
    defs.take_while(|def| !def.is_null()).collect()
}

/// How to start a device. The default has `c/tools.c` and the default limits, with two links.
#[derive(Clone)]
pub struct Options {
    pub limits: agentgatt_limits,
    pub defs: Vec<*const agentgatt_def>,
    /// Bytes fewer than the limits need.
    pub missing_memory: usize,
    /// The transport. A [`Host`] needs the default.
    pub send: unsafe extern "C" fn(agentgatt_link, *mut agentgatt_output) -> i32,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            limits: agentgatt_limits {
                links: 2,
                ..testbed_limits
            },
            defs: table(&testbed_tools),
            missing_memory: 0,
            send: port::send,
        }
    }
}

/// The running device. It is polled only when it has asked to be, as in firmware.
pub struct Device {
    config: Box<agentgatt_config>,
    _options: Options,
    _memory: Vec<usize>,
    now: Cell<u32>,
    due: Cell<Option<u32>>,
    _only_one: MutexGuard<'static, ()>,
}

impl Default for Device {
    fn default() -> Self {
        Self::start(Options::default()).unwrap()
    }
}

impl Device {
    /// Starts it, or gives the library's reason not to.
    pub fn start(options: Options) -> Result<Self, String> {
        static ONLY_ONE: Mutex<()> = Mutex::new(());
        let size = testbed_memory_size(&options.limits) - options.missing_memory;
        let mut memory = vec![usize::MAX; size.div_ceil(size_of::<usize>())];
        let device = Self {
            config: Box::new(agentgatt_config {
                name: c"test \"bed\"".as_ptr(),
                version: c"1.2.3".as_ptr(),
                instructions: c"Only for tests".as_ptr(),
                defs: options.defs.as_ptr(),
                def_count: options.defs.len(),
                memory: memory.as_mut_ptr().cast(),
                memory_size: size,
                limits: options.limits,
                errnos: testbed_errnos,
                send: Some(options.send),
                drop: Some(port::drop),
                wake: Some(port::wake),
                link_changed: Some(port::link_changed),
                authorize: Some(port::authorize),
                defer: Some(port::defer),
            }),
            _options: options,
            _memory: memory,
            // The clock wraps during most tests.
            now: Cell::new(u32::MAX - 3000),
            due: Cell::new(None),
            _only_one: ONLY_ONE.lock().unwrap_or_else(PoisonError::into_inner),
        };
        PORT.take();
        device.reboot().map(|()| device)
    }

    /// Starts again, as after a power cut: no hook runs, and every link and call is forgotten.
    /// Drop the hosts first, since their handles may be given out again.
    pub fn reboot(&self) -> Result<(), String> {
        PORT.with_borrow_mut(|port| {
            port.radios.clear();
            port.jobs.clear();
        });
        let mut why = [1; 100];
        match unsafe { agentgatt_init(&*self.config, why.as_mut_ptr(), why.len()) } {
            0 => Ok(()),
            _ => Err(unsafe { CStr::from_ptr(why.as_ptr()) }
                .to_string_lossy()
                .into()),
        }
    }

    /// Connects a host in place `index`, with 244-byte fragments and 4 credits.
    pub fn connect(&self, index: u32) -> Host<'_> {
        Host::new(self, index, 244, 4)
    }

    /// Polls once, if the device has been woken or is due. Gives whether it did.
    pub fn step(&self) -> bool {
        let woken = PORT.with_borrow_mut(|port| std::mem::take(&mut port.woken));
        if !woken && self.due.get() != Some(0) {
            return false;
        }
        let wait = unsafe { agentgatt_poll(self.now.get()) };
        self.due.set((wait != AGENTGATT_FOREVER).then_some(wait));
        true
    }

    /// Polls until the device has nothing to do at this moment.
    pub fn poll(&self) {
        assert!((0..100_000).any(|_| !self.step()), "the device never rests");
    }

    /// Moves the clock, and polls whenever the device is due on the way.
    pub fn advance(&self, mut ms: u32) {
        self.poll();
        while ms != 0 {
            let step = self.due.get().map_or(ms, |due| due.min(ms));
            self.now.set(self.now.get().wrapping_add(step));
            self.due.set(self.due.get().map(|due| due - step));
            ms -= step;
            self.poll();
        }
    }

    /// Whether it sleeps until it is woken.
    pub fn is_idle(&self) -> bool {
        self.poll();
        self.due.get().is_none()
    }

    /// What has happened since the last call of this or of [`Self::take_log`].
    pub fn take_whole_log(&self) -> Vec<Happening> {
        PORT.with_borrow_mut(|port| std::mem::take(&mut port.log))
    }

    /// The same, without the coming and going of links.
    pub fn take_log(&self) -> Vec<Happening> {
        let mut log = self.take_whole_log();
        log.retain(|happening| !matches!(happening, Happening::Changed { .. }));
        log
    }

    /// Has every handler call `handler` with the call and its tag.
    pub fn on_call(
        &self,
        handler: impl Fn(*mut agentgatt_call, u32) -> agentgatt_status + 'static,
    ) {
        PORT.with_borrow_mut(|port| port.handler = Some(Rc::new(handler)));
    }

    /// Has every cancel hook call `hook`.
    pub fn on_cancel(&self, hook: impl Fn(agentgatt_request, u32) + 'static) {
        PORT.with_borrow_mut(|port| port.cancel_hook = Some(Rc::new(hook)));
    }

    /// Has the `authorize` callback refuse this link.
    pub fn refuse(&self, link: agentgatt_link) {
        PORT.with_borrow_mut(|port| port.refused_link = link);
    }

    /// Runs the oldest blocking call, as the worker would. Gives whether there was one.
    pub fn work(&self) -> bool {
        let job = PORT.with_borrow_mut(|port| port.jobs.pop_front());
        job.map(|(request, mut args)| unsafe {
            agentgatt_run(request, args.as_mut_ptr(), args.len())
        })
        .is_some()
    }

    /// `agentgatt_respond`, without an error.
    pub fn respond(&self, request: agentgatt_request, text: &str) -> i32 {
        unsafe { agentgatt_respond(request, CString::new(text).unwrap().as_ptr(), false) }
    }

    /// `agentgatt_notify`, without a topic.
    pub fn notify(&self, level: u32, text: &str) -> i32 {
        unsafe { agentgatt_notify(level, ptr::null(), CString::new(text).unwrap().as_ptr()) }
    }

    /// Meta, as a host reads it.
    pub fn meta(&self) -> Vec<u8> {
        let mut meta = vec![0; 512];
        let len = unsafe { agentgatt_meta(meta.as_mut_ptr(), meta.len(), 0) };
        meta.truncate(len);
        meta
    }

    /// The link in place `index`.
    pub fn link_status(&self, index: u32) -> agentgatt_link_status {
        let mut status = agentgatt_link_status::default();
        assert_eq!(unsafe { agentgatt_get_link(index, &mut status) }, 0);
        status
    }

    /// The counters.
    pub fn counters(&self) -> agentgatt_counters {
        let mut counters = agentgatt_counters::default();
        assert_eq!(unsafe { agentgatt_get_counters(&mut counters) }, 0);
        counters
    }
}
