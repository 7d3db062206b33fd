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
    pub(super) fn complete(&mut self, envelope: &mut Envelope) -> Result<Body<D>, Refusal> {
        let malformed = failure!(
            INVALID_PARAMS,
            "Completion needs a ref, and an argument's name and value"
        );
        let kind = choice(
            envelope.param("ref/type").of(envelope.text),
            &["ref/prompt", "ref/resource"],
        );
        let (kind, key) = match kind.ok_or(malformed)? {
            0 => (Kind::Prompt, "ref/name"),
            _ => (Kind::Template, "ref/uri"),
        };
        let mut spans = [key, "argument/name", "argument/value"].map(|path| envelope.param(path));
        for span in &mut spans {
            let len = string::decode_in_place(span.of_mut(envelope.text), true)
                .ok_or(malformed)?
                .len();
            *span = span.decoded(len);
        }
        let [key, name, typed]: [Span; 3] = spans;
        let device = self.hub.device;
        let Some(def) = catalog::offered(device.definitions(), kind, key.of(envelope.text)) else {
            return Err(self.name_unknown(
                failure!(INVALID_PARAMS, "Unknown prompt or template: "),
                key.of(envelope.text),
            ));
        };
        if !self.is_allowed(def) {
            return Err(failure!(INVALID_PARAMS, ""));
        }
        let mut fields = def.arguments().fields().iter();
        let Some(field) = fields.find(|field| bytes::same(field.name(), name.of(envelope.text)))
        else {
            return Err(self.name_unknown(
                failure!(INVALID_PARAMS, "Unknown argument: "),
                name.of(envelope.text),
            ));
        };
        let mut call = Call::new(
            def,
            self.link,
            Request::NONE,
            envelope.text,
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
