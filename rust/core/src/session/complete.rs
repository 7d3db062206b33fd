//! Serves `completion/complete`: from an enum's choices, and from the definition's own hook.

use super::Session;
use super::dispatch::{Refusal, choice};
use crate::bytes;
use crate::call::Call;
use crate::catalog;
use crate::device::{Definition, Device, Kind};
use crate::envelope::Envelope;
use crate::handle::Request;
use crate::json::scan::Span;
use crate::json::string;
use crate::message::{Body, failure};
use crate::reply::Outcome;
use crate::schema::{Field, Schema, Type};

impl<D: Device> Session<D> {
    #[inline(never)]
    pub(super) fn complete(
        &mut self,
        envelope: &Envelope,
        payload: &mut [u8],
    ) -> Result<Body<D>, Refusal> {
        let malformed = failure!(
            INVALID_PARAMS,
            "Completion needs a ref, and an argument's name and value"
        );
        let kind = choice(
            envelope.param(payload, "ref/type").of(payload),
            &["ref/prompt", "ref/resource"],
        );
        let (kind, key) = match kind.ok_or(malformed)? {
            0 => (Kind::Prompt, "ref/name"),
            _ => (Kind::Template, "ref/uri"),
        };
        let mut spans =
            [key, "argument/name", "argument/value"].map(|path| envelope.param(payload, path));
        for span in &mut spans {
            let len = string::decode_in_place(span.of_mut(payload), true)
                .ok_or(malformed)?
                .len();
            *span = span.decoded(len);
        }
        let [key, name, typed]: [Span; 3] = spans;
        let device = self.hub.device;
        let Some(def) = catalog::offered(device.definitions(), kind, key.of(payload)) else {
            return Err(self.name_unknown(
                failure!(INVALID_PARAMS, "Unknown prompt or template: "),
                key.of(payload),
            ));
        };
        if !self.is_allowed(def) {
            return Err(failure!(INVALID_PARAMS, ""));
        }
        let mut fields = def.arguments().fields().iter();
        let Some(field) = fields.find(|field| bytes::same(field.name(), name.of(payload))) else {
            return Err(self.name_unknown(
                failure!(INVALID_PARAMS, "Unknown argument: "),
                name.of(payload),
            ));
        };
        let mut call = Call::new(
            def,
            self.link,
            Request::NONE,
            payload,
            &mut self.reply,
            Default::default(),
        );
        call.focus = Some(typed);
        if field.ty() == Type::Enum {
            field.choices().for_each(|choice| _ = call.suggest(choice));
        }
        device.complete(&mut call, field.name());
        Ok(Body::Completions(self.reply.outcome == Outcome::Overflow))
    }
}
