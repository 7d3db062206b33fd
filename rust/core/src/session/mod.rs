//! The polling thread's side of a link: its life, its timers, and the order of its work.

mod admit;
mod cancel;
mod complete;
mod dispatch;
mod era;
mod fragment;
mod intake;
mod invoke;
mod output;
mod pending;
mod render;
mod resume;
mod subscribe;
mod token;

use core::sync::atomic::Ordering::Relaxed;

use crate::device::{Device, DropReason, Hook};
use crate::event::Events;
use crate::handle::Link;
use crate::hub::Hub;
use crate::json::scan::Span;
use crate::json::write::Position;
use crate::mailbox::Mailbox;
use crate::message::Body;
use crate::reply::Reply;
use crate::watch::{Notice, Watch};
use era::{Caller, Host};
pub use fragment::Fragment;
use output::{Message, Round};
pub use pending::Pending;
use subscribe::Watches;
use token::Token;

/// No poll is needed until the device is woken.
pub const FOREVER: u32 = u32::MAX;
/// How soon to offer a fragment again when the transport has no buffer for it.
const RETRY_MS: u32 = 5;

/// One link, as the polling thread sees it.
pub struct Session<D: Device> {
    hub: &'static Hub<D>,
    mailbox: &'static Mailbox<D>,
    /// The connection being served.
    link: Link,
    /// Set once the link is out of step: nothing more is served, and the error goes out last.
    closing: Option<DropReason>,

    /// The response to the latest request, until it is sent. The next request waits for that.
    answer: Option<Body<D>>,
    reply: Reply,
    /// The latest request's `id`. If it is too long, `long_id` finds it in the frame, which stays.
    id: Token,
    long_id: Span,
    caller: Caller,
    host: Host,
    /// The size of the first frame, once it has been served.
    spent: u16,
    /// Where the next member of the first frame is, if that is a batch.
    batch_at: u16,
    /// Frames before this offset have been searched for cancellations.
    inspected: u16,

    calls: &'static mut [Pending],
    /// One bit for each of `calls` that is taken.
    busy: u32,
    events: Events,
    watches: [Watches; Notice::IS_COMPILED as usize],

    round: Round,
    /// The message that is being sent, and how far that has come.
    outgoing: Option<Message<D>>,
    position: Position,
    /// The answer of the pending call that is being sent.
    taken: Option<&'static mut Reply>,
    /// Runs once every fragment has left. Until then nothing else is served.
    after: Option<Hook>,

    /// The time of the current poll.
    now: u32,
    heard_at: u32,
    /// While output stands still: the low bits of the count of fragments that have left.
    stalled_at: Option<u16>,
    stalled_since: u32,
}

/// The shared state at the start of a poll.
struct View {
    link: Link,
    settled: u16,
    is_mid_frame: bool,
    heard: bool,
    broken: bool,
    confirmed: u32,
    credits: u32,
}

/// Milliseconds until `deadline`, or `None` once it has come. The clock wraps.
fn remaining(deadline: u32, now: u32) -> Option<u32> {
    let left = deadline.wrapping_sub(now);
    (left as i32 > 0).then_some(left)
}

/// Gives each of a device's links its turn. Returns the milliseconds until the next poll is due,
/// unless the device is woken first.
pub fn poll<D: Device>(hub: &Hub<D>, sessions: &mut [Session<D>], now: u32) -> u32 {
    let mut wait = FOREVER;
    for (index, session) in sessions.iter_mut().enumerate() {
        wait = wait.min(session.poll(index, now));
    }
    let shows_lists = |session: &Session<D>| {
        matches!(
            session.answer,
            Some(Body::List(_) | Body::Initialize(_) | Body::Discover)
        )
    };
    if hub.has_new_offers() && !sessions.iter().any(shows_lists) {
        let lists = hub.apply_offers();
        sessions
            .iter_mut()
            .for_each(|session| session.announce(lists));
        return 0;
    }
    wait
}

impl<D: Device> Session<D> {
    /// The session for one of `hub`'s mailboxes. `calls` has one entry for each of its tickets,
    /// `watches` one for each of its hashes, and `events` is the second of its event buffers.
    pub fn new(
        hub: &'static Hub<D>,
        mailbox: &'static Mailbox<D>,
        reply: &'static mut [u8],
        calls: &'static mut [Pending],
        events: &'static mut [u8],
        mut watches: &'static mut [Watch],
    ) -> Self {
        Self {
            hub,
            mailbox,
            link: Link::NONE,
            closing: None,
            answer: None,
            reply: Reply::new(reply),
            id: Token::default(),
            long_id: Span::NONE,
            caller: Caller::default(),
            host: Host::default(),
            spent: 0,
            batch_at: 0,
            inspected: 0,
            calls,
            busy: 0,
            events: Events::new(events),
            watches: core::array::from_fn(|_| Watches::new(core::mem::take(&mut watches))),
            round: Round::default(),
            outgoing: None,
            position: Position::default(),
            taken: None,
            after: None,
            now: 0,
            heard_at: 0,
            stalled_at: None,
            stalled_since: 0,
        }
    }

    /// Acts on cancellations, serves at most one request, and sends what the link has credit for.
    /// Gives the milliseconds until the next poll is due, unless the device is woken first.
    fn poll(&mut self, index: usize, now: u32) -> u32 {
        self.now = now;
        let Some(view) = self.mailbox.lock(|shared| {
            Some(View {
                link: shared.open,
                settled: shared.inbox.settled,
                is_mid_frame: shared.inbox.is_mid_frame(),
                heard: core::mem::take(&mut shared.heard),
                broken: shared.broken,
                confirmed: shared.confirmed,
                credits: shared.credits,
            })
        }) else {
            return 0;
        };
        if view.link != self.link || view.link == Link::NONE && view.settled != 0 {
            self.change_link(index, view.link);
            return 0;
        }
        if view.link == Link::NONE {
            return FOREVER;
        }
        let mut wait = FOREVER;
        if view.broken || view.is_mid_frame {
            wait = self.watch_input(view.broken, view.heard || view.settled != 0);
        }
        let mut waiting = view.settled;
        let mut advanced = false;
        if waiting != 0 && self.closing.is_none() {
            let taken = self.intake(waiting);
            advanced = taken.is_ok();
            if let Ok(Some(job)) = &taken {
                self.run(job);
            }
            waiting = waiting.saturating_sub(self.release_frame());
        }
        advanced |= self.transmit(view.credits, view.confirmed);
        if self.outgoing.is_some() || self.after.is_some() || self.closing.is_some() {
            wait = wait.min(self.watch_stall(view.credits, view.confirmed));
        } else {
            self.stalled_at = None;
        }
        if self.has_pending() {
            wait = wait.min(self.expire());
        }
        if self.long_id.is_some() {
            waiting = waiting.saturating_sub(self.release_frame());
        }
        // Requests are waiting, and what held them up may be over.
        if waiting != 0 && advanced { 0 } else { wait }
    }

    /// Gives up on a link that overran its window, or fell silent in the middle of a frame.
    /// Gives the milliseconds until that silence would be too long.
    #[inline(never)]
    fn watch_input(&mut self, is_broken: bool, is_heard: bool) -> u32 {
        let now = self.now;
        if is_heard {
            self.heard_at = now;
        }
        let limit = self.hub.device.limits().frame_timeout_ms;
        let reason = match remaining(self.heard_at.wrapping_add(limit), now) {
            _ if self.closing.is_some() => return FOREVER,
            _ if is_broken => DropReason::Overrun,
            Some(left) => return left,
            None => DropReason::HalfFrame,
        };
        self.give_up(reason);
        FOREVER
    }

    /// Drops a link whose output has stood still for too long. Gives the milliseconds until it
    /// should be tried again.
    #[inline(never)]
    fn watch_stall(&mut self, credits: u32, confirmed: u32) -> u32 {
        let now = self.now;
        let is_still = self.mailbox.lock_if(self.link, |shared| {
            shared.awaited = shared.confirmed == confirmed;
            Some(shared.awaited)
        });
        if is_still != Some(true) {
            return 0;
        }
        if self.stalled_at.replace(confirmed as u16) != Some(confirmed as u16) {
            self.stalled_since = now;
        }
        let limit = self.hub.device.limits().stall_timeout_ms;
        let Some(left) = remaining(self.stalled_since.wrapping_add(limit), now) else {
            self.drop_link(self.closing.unwrap_or(DropReason::Stalled));
            return 0;
        };
        let has_credit = self.sent().wrapping_sub(confirmed) < credits;
        if self.outgoing.is_some() && has_credit {
            left.min(RETRY_MS)
        } else {
            left
        }
    }

    /// The link is out of step. Its calls stop now; it is dropped once the error has left.
    fn give_up(&mut self, reason: DropReason) {
        self.closing = Some(reason);
        self.mailbox.lock_if(self.link, |shared| {
            shared.broken = true;
            Some(())
        });
        self.abandon_calls();
        self.round = Round::FAREWELL;
    }

    #[inline(never)]
    fn drop_link(&mut self, reason: DropReason) {
        if self.hub.close(self.link).is_ok() {
            self.hub.counters.links_dropped.raise();
            self.hub.device.drop_link(self.link, reason);
        }
    }

    /// Cleans up after the connection that was served, and takes on `link`.
    #[inline(never)]
    fn change_link(&mut self, index: usize, link: Link) {
        let device = self.hub.device;
        self.abandon_calls();
        self.finish_message();
        self.reply.discard::<D>();
        if let Some(after) = self.after.take() {
            D::invoke(after);
        }
        self.events.clear();
        self.forget_watches();
        self.host = Host::default();
        // Its first bytes may have come before this poll.
        self.heard_at = self.now;
        (self.answer, self.closing, self.stalled_at) = (None, None, None);
        (self.round, self.long_id) = (Round::default(), Span::NONE);
        (self.spent, self.batch_at, self.inspected) = (0, 0, 0);
        self.mailbox.sent.store(0, Relaxed);
        let stale = self.mailbox.lock(|shared| {
            shared.served = link;
            Some(shared.inbox.stale)
        });
        self.discard_input(index, stale.unwrap_or(0));
        let old = core::mem::replace(&mut self.link, link);
        for (link, up) in [(old, false), (link, true)] {
            if link != Link::NONE {
                device.link_changed(link, up);
            }
        }
    }
}
