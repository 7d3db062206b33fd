//! A tool, a resource or a prompt, as the `_DEFINE` macros write it.

use core::ffi::c_char;

use agentgatt_core::catalog::Cell;
use agentgatt_core::device::{Cancel, Definition, Effect, Kind};
use agentgatt_core::handle::Request;
use agentgatt_core::rate::Rate;

use crate::{agentgatt_call, agentgatt_schema, agentgatt_status, agentgatt_str, pointer};

/// The kind of a tool's definition.
pub const AGENTGATT_KIND_TOOL: u8 = 0;
/// The kind of a resource's definition.
pub const AGENTGATT_KIND_RESOURCE: u8 = 1;
/// The kind of a prompt's definition.
pub const AGENTGATT_KIND_PROMPT: u8 = 2;
/// The kind of a resource template's definition.
pub const AGENTGATT_KIND_TEMPLATE: u8 = 3;

/// The tool changes nothing.
pub const AGENTGATT_READS: u8 = 1;
/// The tool changes something, and loses nothing.
pub const AGENTGATT_ACTS: u8 = 2;
/// The tool may do what cannot be undone.
pub const AGENTGATT_DESTROYS: u8 = 3;

/// The client cancelled the call, or initialized again.
pub const AGENTGATT_CANCEL_CLIENT: u32 = 1;
/// The call's time ran out.
pub const AGENTGATT_CANCEL_TIMEOUT: u32 = 2;
/// The link is gone, and the call needs no answer.
pub const AGENTGATT_CANCEL_LINK_LOST: u32 = 3;

/// A pending call. It is never 0, and once the call has ended it matches no other.
pub type agentgatt_request = u32;

/// The RAM that a definition brings for the library's index.
#[repr(C)]
pub struct agentgatt_cell {
    pub opaque: [u16; 4],
}

const _: () = {
    assert!(size_of::<Cell>() <= size_of::<agentgatt_cell>());
    assert!(align_of::<Cell>() <= align_of::<agentgatt_cell>());
    assert!(Cancel::Client as u32 == AGENTGATT_CANCEL_CLIENT);
    assert!(Cancel::Timeout as u32 == AGENTGATT_CANCEL_TIMEOUT);
    assert!(Cancel::LinkLost as u32 == AGENTGATT_CANCEL_LINK_LOST);
};

/// A rate limit, as `AGENTGATT_RATE_DEFINE` writes it.
#[repr(C)]
pub struct agentgatt_rate {
    /// The most calls in a period.
    pub calls: u32,
    /// The period.
    pub ms: u32,
    /// `calls + 1` words, for the library.
    pub history: *mut u32,
}

/// A preview, as `AGENTGATT_PREVIEW_DEFINE` writes it.
#[repr(C)]
pub struct agentgatt_preview {
    /// Checks the arguments and calls the preview.
    pub run: unsafe extern "C" fn(call: *mut agentgatt_call) -> agentgatt_status,
    pub arguments: &'static agentgatt_schema,
}

/// A tool, a resource or a prompt. The members from `idempotent` on are its options.
#[repr(C)]
pub struct agentgatt_def {
    /// The name that calls it; for a resource, the URI.
    pub key: agentgatt_str,
    pub description: agentgatt_str,
    /// Checks the arguments and calls the handler.
    pub run: unsafe extern "C" fn(call: *mut agentgatt_call) -> agentgatt_status,
    pub arguments: &'static agentgatt_schema,
    pub cell: *mut agentgatt_cell,
    /// A resource's name.
    pub name: *const c_char,
    /// A resource's media type.
    pub mime_type: *const c_char,
    /// An `AGENTGATT_KIND_` value.
    pub kind: u8,
    /// `AGENTGATT_READS`, `AGENTGATT_ACTS` or `AGENTGATT_DESTROYS`.
    pub effect: u8,
    /// A second call with the same arguments changes nothing more.
    pub idempotent: bool,
    /// The handler may return `AGENTGATT_TOOL_PENDING`.
    pub r#async: bool,
    /// The handler may block, and runs on another thread.
    pub blocking: bool,
    /// It starts out withdrawn, until `agentgatt_offer`.
    pub hidden: bool,
    /// The time limit of a pending or blocking call, if not the device's.
    pub timeout_ms: u32,
    /// Asks a pending or blocking call to stop. `reason` is an `AGENTGATT_CANCEL_` value.
    pub cancel: Option<unsafe extern "C" fn(request: agentgatt_request, reason: u32)>,
    /// Goes on with a call once the client has answered `agentgatt_ask`. It is like a handler.
    pub resume: Option<unsafe extern "C" fn(call: *mut agentgatt_call) -> agentgatt_status>,
    /// Offers values for an argument of a prompt or a template, by `agentgatt_suggest`.
    pub complete: Option<
        unsafe extern "C" fn(
            call: *mut agentgatt_call,
            argument: *const c_char,
            typed: *const c_char,
        ),
    >,
    /// The structured result that a tool gives.
    pub result: Option<&'static agentgatt_schema>,
    /// A name for people.
    pub title: *const c_char,
    /// A tool's group, if not the first part of its dotted name.
    pub group: *const c_char,
    /// What a token must allow for a bridge to offer it, such as `"motor.write"`.
    pub scope: *const c_char,
    /// How often it may be called.
    pub rate: Option<&'static agentgatt_rate>,
    /// Says what a tool would do, in a dry run: an `AGENTGATT_PREVIEW`.
    pub preview: Option<&'static agentgatt_preview>,
}

// SAFETY, for each block: the macros fill a definition with constants, NULL and a static cell.
impl Definition for agentgatt_def {
    type Schema = agentgatt_schema;

    fn kind(&self) -> Kind {
        match self.kind {
            AGENTGATT_KIND_TOOL => Kind::Tool,
            AGENTGATT_KIND_RESOURCE => Kind::Resource,
            AGENTGATT_KIND_PROMPT => Kind::Prompt,
            AGENTGATT_KIND_TEMPLATE => Kind::Template,
            _ => unsafe { core::hint::unreachable_unchecked() },
        }
    }

    fn key(&self) -> &[u8] {
        self.key.get()
    }

    fn description(&self) -> &[u8] {
        self.description.get()
    }

    fn title(&self) -> &[u8] {
        unsafe { pointer::string(self.title) }
    }

    fn group(&self) -> &[u8] {
        unsafe { pointer::string(self.group) }
    }

    fn scope(&self) -> &[u8] {
        unsafe { pointer::string(self.scope) }
    }

    fn previewed(&self) -> Option<&agentgatt_schema> {
        Some(self.preview?.arguments)
    }

    fn rate(&self) -> Option<Rate<'_>> {
        let rate = self.rate?;
        let history = unsafe { pointer::slice(rate.history.cast(), rate.calls as usize + 1) };
        let (turn, starts) = history.split_first()?;
        Some(Rate {
            ms: rate.ms,
            turn,
            starts,
        })
    }

    fn name(&self) -> &[u8] {
        unsafe { pointer::string(self.name) }
    }

    fn mime_type(&self) -> &[u8] {
        unsafe { pointer::string(self.mime_type) }
    }

    fn effect(&self) -> Option<Effect> {
        match self.effect {
            AGENTGATT_READS => Some(Effect::Reads),
            AGENTGATT_ACTS => Some(Effect::Acts),
            AGENTGATT_DESTROYS => Some(Effect::Destroys),
            _ => None,
        }
    }

    fn is_idempotent(&self) -> bool {
        self.idempotent
    }

    fn is_async(&self) -> bool {
        self.r#async
    }

    fn is_blocking(&self) -> bool {
        self.blocking
    }

    fn can_resume(&self) -> bool {
        self.resume.is_some()
    }

    fn is_hidden(&self) -> bool {
        self.hidden
    }

    fn timeout_ms(&self) -> u32 {
        self.timeout_ms
    }

    fn arguments(&self) -> &agentgatt_schema {
        self.arguments
    }

    fn result(&self) -> Option<&agentgatt_schema> {
        self.result
    }

    fn cell(&self) -> &Cell {
        unsafe { &*self.cell.cast() }
    }

    fn cancel(&self, request: Request, reason: Cancel) -> bool {
        self.cancel
            .map(|hook| unsafe { hook(request.0, reason as u32) })
            .is_some()
    }
}
