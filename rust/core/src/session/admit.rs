//! What stands between a known definition and its handler: the firmware's consent, the rate limit,
//! and a dry run's wish that nothing be done.

use super::Session;
use crate::call::{Call, Status};
use crate::device::{Definition, Device};
use crate::handle::Request;
use crate::json::number;
use crate::message::Body;
use crate::reply::{Block, Outcome};
use crate::schema::Schema;

impl<D: Device> Session<D> {
    /// Whether the firmware allows this call. If not, the reply says so.
    #[inline(always)]
    pub(super) fn is_allowed(&mut self, def: &D::Def) -> bool {
        let is_allowed = self.hub.device.authorize(self.link, def);
        if !is_allowed {
            self.refuse(b"The device does not allow this");
        }
        is_allowed
    }

    /// Whether the definition's rate limit has room for this call. If not, the reply says when.
    pub(super) fn is_within_rate(&mut self, def: &D::Def) -> bool {
        let rate = def.rate().filter(|_| cfg!(feature = "rates"));
        let Some((rate, wait)) = rate.and_then(|rate| Some((rate, rate.wait(self.now)?))) else {
            return true;
        };
        let mut scratch = number::Digits::default();
        let wait = number::format(wait, &mut scratch);
        // The number comes first, since a small buffer cuts the sentence short.
        self.reply.reset::<D>(Outcome::Refused);
        let _ = self.reply.copy(Block::RETRY_AFTER, wait);
        self.reply.say(&|out| {
            out.format("Not run: try again in % ms. Its rate limit is ", &[wait])?;
            out.unsigned(rate.calls())?;
            out.lit(" per ")?;
            out.unsigned(rate.ms)?;
            out.lit(" ms")
        });
        false
    }

    /// Counts a call that was not refused against its rate limit.
    pub(super) fn spend_rate(&self, def: &D::Def) {
        if cfg!(feature = "rates")
            && let Some(rate) = def.rate()
            && self.reply.outcome != Outcome::Refused
        {
            rate.spend(self.now);
        }
    }

    /// The same for a call that has been queued with a copy of `arguments`, and is not yet checked.
    pub(super) fn spend_rate_ahead(&mut self, def: &'static D::Def, arguments: &mut [u8]) {
        if cfg!(feature = "rates") && def.rate().is_some() {
            let _ = self.trial(def, arguments).decode(&mut []);
            self.spend_rate(def);
            self.reply.recycle::<D>();
        }
    }

    /// A call that is never handed to its handler.
    fn trial<'a>(&'a mut self, def: &'static D::Def, arguments: &'a mut [u8]) -> Call<'a, D> {
        let (link, reply) = (self.link, &mut self.reply);
        Call::new(def, link, Request::NONE, arguments, reply, <_>::default())
    }

    /// Checks a call's arguments and runs its preview. Nothing here leads to the handler.
    #[inline(never)]
    pub(super) fn dry_run(&mut self, def: &'static D::Def, arguments: &mut [u8]) -> Body<D> {
        let device = self.hub.device;
        let mut call = self.trial(def, arguments);
        let status = device.preview(&mut call).unwrap_or_else(|| {
            if call.decode(&mut []).is_ok() {
                let text: &[u8] = match def.arguments().text() {
                    None => b"It would run with these arguments",
                    Some(_) => b"It would run. Only its handler can check these arguments",
                };
                let _ = call.text(text, false);
            }
            Status::Done
        });
        if status != Status::Done || self.reply.outcome == Outcome::Overflow {
            self.reply.explain::<D>(Outcome::Failed, &|out| {
                out.lit("Its preview failed, or gave more than fits")
            });
        }
        Body::Handled(def, self.reply.outcome != Outcome::Done)
    }
}
