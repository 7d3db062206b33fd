//! What the core needs from the firmware. The C ABI implements it over C's own structures.

use core::num::NonZeroUsize;
use core::ops::Range;

use crate::call::{Call, Status};
use crate::catalog::Cell;
use crate::handle::{Link, Request};
use crate::rate::Rate;
use crate::schema::Schema;
use crate::session::Fragment;

/// The limits that are not the size of a buffer handed to the core.
#[derive(Clone, Copy)]
pub struct Limits {
    /// The longest request payload.
    pub max_message: usize,
    /// The size of each link's receive buffer.
    pub window: usize,
    /// How long a pending call may take, unless its definition says.
    pub call_timeout_ms: u32,
    /// How long a cancelled call keeps its slot.
    pub grace_ms: u32,
    /// The silence after half a frame that drops the link.
    pub frame_timeout_ms: u32,
    /// How long output may stand still before the link is dropped.
    pub stall_timeout_ms: u32,
}

/// What a definition defines.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Served by `tools/call`.
    Tool,
    /// Served by `resources/read`.
    Resource,
    /// Served by `prompts/get`.
    Prompt,
    /// Served by `resources/read`, for each URI that matches it.
    Template,
}

/// What a tool does to the world. It becomes the tool's annotations.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// Changes nothing.
    Reads,
    /// Changes something, and loses nothing.
    Acts,
    /// May do what cannot be undone.
    Destroys,
}

/// Why a pending call should stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cancel {
    /// The client cancelled it, or initialized again.
    Client = 1,
    /// Its time ran out.
    Timeout,
    /// Nobody is left to answer.
    LinkLost,
}

/// Why the core gave up on a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DropReason {
    /// Half a frame was followed by silence.
    HalfFrame = 1,
    /// The host wrote past the window, and bytes were lost.
    Overrun,
    /// Output did not move.
    Stalled,
    /// The transport refused a fragment for good.
    SendFailed,
}

/// A C function and its argument, as addresses that only the [`Device`] can use.
#[derive(Clone, Copy)]
pub struct Hook {
    /// The function.
    pub function: NonZeroUsize,
    /// Its argument.
    pub context: usize,
}

/// A tool, a resource or a prompt. Texts that were not given are empty.
pub trait Definition: 'static {
    /// Its arguments' and its result's type.
    type Schema: Schema;

    /// Which of the three it is.
    fn kind(&self) -> Kind;
    /// The name that calls it; for a resource, the URI.
    fn key(&self) -> &[u8];
    /// For the agent.
    fn description(&self) -> &[u8];
    /// For people.
    fn title(&self) -> &[u8];
    /// A tool's group, if not the first part of its dotted name.
    fn group(&self) -> &[u8];
    /// What a token must allow for a bridge to offer it.
    fn scope(&self) -> &[u8];
    /// How often it may be called.
    fn rate(&self) -> Option<Rate<'_>>;
    /// A resource's name.
    fn name(&self) -> &[u8];
    /// A resource's media type.
    fn mime_type(&self) -> &[u8];
    /// `None` if the author did not say.
    fn effect(&self) -> Option<Effect>;
    /// Whether a second call with the same arguments changes nothing more.
    fn is_idempotent(&self) -> bool;
    /// Whether its handler may leave the call pending.
    fn is_async(&self) -> bool;
    /// Whether its handler runs on another thread.
    fn is_blocking(&self) -> bool;
    /// Whether it has a resume hook, and so may ask the client.
    fn can_resume(&self) -> bool;
    /// Whether it starts out withdrawn.
    fn is_hidden(&self) -> bool;
    /// Its own time limit, or 0.
    fn timeout_ms(&self) -> u32;
    /// What it takes.
    fn arguments(&self) -> &Self::Schema;
    /// What its preview takes, if it has one.
    fn previewed(&self) -> Option<&Self::Schema>;
    /// The structured result that it promises.
    fn result(&self) -> Option<&Self::Schema>;
    /// Its share of the catalogue's index.
    fn cell(&self) -> &Cell;
    /// Tells the author's code that a pending call should stop. False if it has no hook for that.
    fn cancel(&self, request: Request, reason: Cancel) -> bool;
}

/// The firmware: its identity, its definitions, its transport and its memory.
pub trait Device: Sized + 'static {
    /// Its definitions' type.
    type Def: Definition;

    /// The name in Meta and `serverInfo`.
    fn name(&self) -> &[u8];
    /// The firmware's version.
    fn version(&self) -> &[u8];
    /// Advice to the agent, or nothing.
    fn instructions(&self) -> &[u8];
    /// Never changes.
    fn limits(&self) -> Limits;
    /// Never changes.
    fn definitions(&self) -> &'static [&'static Self::Def];

    /// Lends part of a link's receive buffer. Ranges that are lent at one time never overlap:
    /// the polling thread has the whole frames, and the holder of the lock has what follows them.
    fn inbox<R>(&self, link: usize, range: Range<usize>, with: impl FnOnce(&mut [u8]) -> R) -> R;

    /// Has `fragment` written into a buffer of the link's fragment size, and sends it.
    fn send(&self, link: Link, fragment: &mut Fragment<Self>) -> nb::Result<(), ()>;
    /// The core has closed this link; the transport should disconnect it.
    fn drop_link(&self, link: Link, reason: DropReason);
    /// A link came or went.
    fn link_changed(&self, link: Link, up: bool);
    /// Asks for a poll.
    fn wake(&self);

    /// Whether this link may use this definition now.
    fn authorize(&self, link: Link, def: &Self::Def) -> bool;
    /// Runs the call's handler.
    fn run(&self, call: &mut Call<Self>) -> Status;
    /// Runs the call's preview, if it has one.
    fn preview(&self, call: &mut Call<Self>) -> Option<Status>;
    /// Runs the call's resume hook.
    fn resume(&self, call: &mut Call<Self>) -> Status;
    /// Runs the call's completion hook, if it has one. A NUL follows `argument`, and what was typed.
    fn complete(&self, call: &mut Call<Self>, argument: &[u8]);
    /// Queues a blocking call for another thread. Gives whether there was room.
    fn defer(&self, request: Request, def: &Self::Def, arguments: &[u8]) -> bool;

    /// The memory at an address that the author's code gave to the core.
    fn bytes(address: usize, len: usize) -> &'static [u8];
    /// Likewise, up to a NUL. Address 0 is the empty string.
    fn string(address: usize) -> &'static [u8];
    /// Calls a hook that the author's code gave to the core.
    fn invoke(hook: Hook);
}
