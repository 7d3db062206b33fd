//! Firmware that does anything that the ABI allows. No handler runs twice or for another link, no
//! hook runs too often, a handle that has ended does nothing, and all that is lent comes back once.

use std::cell::{Cell, RefCell};
use std::ffi::{CString, c_void};
use std::ptr;
use std::rc::Rc;

use agentgatt_ffi::*;
use agentgatt_testbed::{Device, testbed_errnos, testbed_measurement};

use super::{Ledger, mark, requests};
use crate::input::Input;
use crate::text::{self, word};
use crate::tree::Tree;

/// The tags with which the testbed's resume hooks and previews hand over their calls.
const RESUMED: u32 = 1000;
const PREVIEWED: u32 = 2000;

/// A call that took a slot.
#[derive(Default)]
struct Job {
    request: agentgatt_request,
    link: agentgatt_link,
    /// 0 if the definition has no arguments.
    tag: u32,
    is_answered: Cell<bool>,
    is_cancelled: Cell<bool>,
    has_asked: Cell<bool>,
}

/// Bytes that are freed as they come back, so that the address sanitizer sees any later use.
type Loan = RefCell<Option<Vec<u8>>>;

extern "C" fn give_back(loan: *mut c_void) {
    let loan = unsafe { &*loan.cast::<Loan>() };
    assert!(loan.take().is_some(), "a hook ran twice");
}

pub struct Firmware {
    input: Rc<Input>,
    ledger: Rc<RefCell<Ledger>>,
    defs: Vec<*const agentgatt_def>,
    jobs: RefCell<Vec<Rc<Job>>>,
    /// Each with whether its hook must run. One for after a reply need not, if there is no reply.
    loans: RefCell<Vec<(Rc<Loan>, bool)>>,
}

impl Firmware {
    pub fn install(
        device: &Device,
        defs: Vec<*const agentgatt_def>,
        input: Rc<Input>,
        ledger: Rc<RefCell<Ledger>>,
    ) -> Rc<Self> {
        let firmware = Rc::new(Self {
            input,
            ledger,
            defs,
            jobs: RefCell::default(),
            loans: RefCell::default(),
        });
        let (handling, cancelling) = (firmware.clone(), firmware.clone());
        device.on_call(move |call, tag| handling.handle(call, tag));
        device.on_cancel(move |request, _| cancelling.cancel(request));
        firmware
    }

    fn job(&self, request: agentgatt_request) -> Option<Rc<Job>> {
        let jobs = self.jobs.borrow();
        jobs.iter().find(|job| job.request == request).cloned()
    }

    fn handle(&self, call: *mut agentgatt_call, tag: u32) -> agentgatt_status {
        let (request, link) = unsafe { (agentgatt_call_request(call), agentgatt_call_link(call)) };
        let mut job = Rc::new(Job {
            request,
            link,
            tag: tag % PREVIEWED,
            ..Job::default()
        });
        let mut ledger = self.ledger.borrow_mut();
        assert!(!ledger.long_closed.contains(&link), "{tag} ran for nobody");
        if tag == RESUMED {
            job = self.job(request).expect("only a call is resumed");
            assert!(job.has_asked.take(), "{} resumed unasked", job.tag);
            assert!(!job.is_cancelled.get() && !job.is_answered.get());
            assert_eq!(link, job.link);
        } else if request != 0 {
            assert!(self.job(request).is_none(), "a reused handle");
            self.jobs.borrow_mut().push(job.clone());
        }
        if (1..RESUMED).contains(&tag) {
            assert_eq!(ledger.runnable.get(&tag), Some(&link), "{tag} was no call");
            assert!(ledger.ran.insert(tag), "{tag} ran twice");
        }
        drop(ledger);
        self.answer(call, &job)
    }

    fn cancel(&self, request: agentgatt_request) {
        // A blocking call can be cancelled before its handler has run.
        let job = self.job(request);
        if let Some(job) = &job {
            assert!(
                !job.is_cancelled.replace(true),
                "{} cancelled twice",
                job.tag
            );
            assert!(!job.is_answered.get(), "{} cancelled when done", job.tag);
        }
        assert_ne!(agentgatt_cancelled(request), 0);
        match (self.input.below(4), job) {
            (1..3, Some(job)) => self.complete(&job),
            (3, _) => self.act(),
            _ => {}
        }
    }

    fn text(&self, job: &Job) -> CString {
        let mut text = Vec::from_iter((job.tag != 0).then(|| mark(job.tag)))
            .concat()
            .into_bytes();
        // Not `<`, which could make another call's mark.
        text.extend(
            self.input
                .some(6)
                .iter()
                .filter(|byte| !b"\0<".contains(byte)),
        );
        text.resize(text.len() + self.input.pick(&[0, 0, 0, 50, 85, 300]), b'"');
        CString::new(text).unwrap()
    }

    fn lend(&self, bytes: Vec<u8>, must_return: bool) -> (*const u8, usize, *mut c_void) {
        let (data, size) = (bytes.as_ptr(), bytes.len());
        let loan = Rc::new(Loan::new(Some(bytes)));
        let context = Rc::as_ptr(&loan).cast_mut().cast();
        self.loans.borrow_mut().push((loan, must_return));
        (data, size, context)
    }

    /// Does what a handler may, and gives what it returns.
    fn answer(&self, call: *mut agentgatt_call, job: &Job) -> agentgatt_status {
        let input = &*self.input;
        let mut status = if job.request == 0 {
            0
        } else {
            AGENTGATT_TOOL_PENDING
        };
        for _ in 0..input.pick(&[0, 1, 1, 1, 2, 4]) {
            let (text, key) = (self.text(job), input.pick(&[c"a", c"b"]).as_ptr());
            status = match input.below(16) {
                0..2 => unsafe { agentgatt_text(call, text.as_ptr()) },
                2 => unsafe { agentgatt_fail(call, text.as_ptr()) },
                3 => {
                    let (data, size, loan) = self.lend(text.into_bytes(), true);
                    unsafe { agentgatt_lend(call, data.cast(), size, Some(give_back), loan) }
                }
                4..6 => self.add_block(call, text),
                6 => {
                    let volts = input.pick(&[1.5, f32::from_bits(input.word())]);
                    unsafe { testbed_measurement(call, volts, text.as_ptr()) }
                }
                7 => {
                    let json = result_text(input);
                    unsafe { agentgatt_json(call, json.as_ptr(), json.len()) }
                }
                8 => {
                    let (.., loan) = self.lend(Vec::new(), false);
                    unsafe { agentgatt_after_reply(call, Some(give_back), loan) }
                }
                9..12 => {
                    let (question, text) = (input.pick(&[0, 0, 1, 2, 3]), text.as_ptr());
                    let status = unsafe { agentgatt_ask(call, question, key, text, ptr::null()) };
                    job.has_asked
                        .set(job.has_asked.get() || status == AGENTGATT_TOOL_PENDING);
                    status
                }
                12 => unsafe { agentgatt_answer(call, key) },
                13 => input.pick(&[0, 1, -2, -5, -6, 7]),
                _ => {
                    self.act();
                    status
                }
            };
        }
        status
    }

    fn add_block(&self, call: *mut agentgatt_call, text: CString) -> agentgatt_status {
        let name = || {
            self.input
                .pick(&[c"a/\"b".as_ptr(), c"".as_ptr(), ptr::null()])
        };
        let (data, size, context) = self.lend(text.into_bytes(), true);
        let block = agentgatt_block {
            r#type: self.input.below(7) as u8,
            assistant: self.input.one_in(2),
            lent: self.input.one_in(2),
            uri: name(),
            mime_type: name(),
            text: ptr::null(),
            data: data.cast(),
            size,
            release: Some(give_back),
            context,
        };
        unsafe { agentgatt_add(call, &block) }
    }

    /// Does something that any thread may do at any time.
    pub fn act(&self) {
        let input = &*self.input;
        let job = input.recent(&self.jobs.borrow());
        match (input.below(16), job) {
            (0..9, Some(job)) => self.complete(&job),
            (9..11, _) => {
                let text = self.text(&Job::default());
                let topic = input.pick(&[ptr::null(), c"to\npic".as_ptr()]);
                unsafe { agentgatt_notify(input.below(9) as u32, topic, text.as_ptr()) };
            }
            (11, _) => {
                let uri = CString::new(word(input, requests::URIS)).unwrap();
                unsafe { agentgatt_resource_updated(uri.as_ptr()) };
            }
            (12, _) => _ = unsafe { agentgatt_offer(input.pick(&self.defs), !input.one_in(2)) },
            (13, Some(job)) if input.one_in(4) => {
                agentgatt_link_close(job.link);
                self.ledger.borrow_mut().closed.insert(job.link);
            }
            _ => {
                let request = input.word();
                if !is_pending(request) {
                    let made_up = Job {
                        request,
                        is_answered: Cell::new(true),
                        ..Job::default()
                    };
                    self.complete(&made_up);
                }
            }
        }
    }

    /// Reports on a call or answers it, whether or not it has ended.
    fn complete(&self, job: &Job) {
        unsafe extern "C" fn write(call: *mut agentgatt_call, context: *mut c_void) -> i32 {
            let (firmware, job) = unsafe { *context.cast::<(&Firmware, &Job)>() };
            firmware.answer(call, job)
        }
        let (input, request) = (&*self.input, job.request);
        let has_ended = job.is_answered.get() || self.ledger.borrow().closed.contains(&job.link);
        let (status, is_final) = match input.below(8) {
            0..3 => {
                let text = self.text(job);
                (
                    unsafe { agentgatt_respond(request, text.as_ptr(), input.one_in(2)) },
                    true,
                )
            }
            3 => (agentgatt_respond_cancelled(request), true),
            4..6 => (agentgatt_progress(request, input.below(8) as u32, 8), false),
            _ => {
                let mut context = (self, job);
                let context = (&raw mut context).cast();
                let status = unsafe { agentgatt_respond_with(request, write, context) };
                (status, !job.has_asked.get())
            }
        };
        if has_ended {
            assert_eq!(status, -i32::from(testbed_errnos.stale), "{request:#x}");
            assert_ne!(agentgatt_cancelled(request), 0, "{request:#x}");
        } else if status == 0 && is_final {
            assert!(!job.is_answered.replace(true), "{} answered twice", job.tag);
        }
    }

    /// Once every link is closed.
    pub fn finish(&self) {
        for (loan, must_return) in &*self.loans.borrow() {
            assert!(!must_return || loan.borrow().is_none(), "never released");
        }
        for job in &*self.jobs.borrow() {
            let status = agentgatt_progress(job.request, 9, 9);
            assert_eq!(status, -i32::from(testbed_errnos.stale));
        }
    }
}

/// Whether a slot holds this handle.
fn is_pending(request: agentgatt_request) -> bool {
    let holds = |(link, slot)| {
        let mut status = std::mem::MaybeUninit::uninit();
        let is_taken = unsafe { agentgatt_get_pending(link, slot, status.as_mut_ptr()) } == 0;
        is_taken && unsafe { status.assume_init() }.request == request
    };
    (0..2)
        .flat_map(|link| (0..32).map(move |slot| (link, slot)))
        .any(holds)
}

/// Any text, but no JSON that a host would blame on the library, such as a repeated member.
fn result_text(input: &Input) -> Vec<u8> {
    let text = text::value(input);
    let is_fair = |tree: Tree| {
        let value = serde_json::from_str::<serde_json::Value>(tree.text);
        value.is_ok() && !tree.repeats_a_member() && !tree.text.contains('<')
    };
    match Tree::parse(&text).is_none_or(is_fair) {
        true => text,
        false => b"{}".into(),
    }
}
