//! How a handler asks the client something, and reads the answer when its call resumes.

use crate::call::Call;
use crate::device::{Definition, Device};
use crate::handle::Request;
use crate::json::scan::{self, Span};
use crate::json::{path, string};
use crate::reply::{Block, Loan, Outcome, Records};
use crate::{Error, bytes};

/// What a client can be asked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Question {
    /// The user fills in a form.
    Elicit,
    /// The client's model writes something.
    Sample,
    /// The client lists its folders.
    Roots,
}

impl Question {
    fn block(self) -> Block {
        [Block::ELICIT, Block::SAMPLE, Block::ROOTS][self as usize]
    }

    fn capability(self) -> &'static [u8] {
        match self {
            Self::Elicit => b"elicitation",
            Self::Sample => b"sampling",
            Self::Roots => b"roots",
        }
    }
}

/// The questions that a client has said it can answer.
#[derive(Clone, Copy, Default)]
pub struct Abilities(u8);

impl Abilities {
    /// Reads MCP's client capabilities.
    pub(crate) fn of(capabilities: &[u8]) -> Self {
        let mut bits = 0;
        for question in [Question::Elicit, Question::Sample, Question::Roots] {
            if let Ok(modes) = path::find(capabilities, question.capability())
                && modes.starts_with(b"{")
            {
                // A client that names only the URL mode cannot show a form.
                let has = |mode| path::find(modes, mode).is_ok();
                bits |= u8::from(has(b"form") || !has(b"url")) << question as u8;
            }
        }
        Self(bits)
    }
}

/// The questions of one round that are not forms, each as a hash of its key and its kind. Any other
/// key is taken for a form's, so no answer of another kind can pass for a user's consent.
#[derive(Clone, Copy, Default)]
pub(crate) struct NonForms([u32; 4]);

impl NonForms {
    fn tag(key: &[u8], kind: Block) -> u32 {
        bytes::hash(key) & !3 | 2 | u32::from(kind == Block::ROOTS)
    }

    /// Those among a reply's questions.
    pub fn of<D: Device>(mut records: Records) -> Self {
        let (mut found, mut key) = (Self::default(), &[][..]);
        let mut tags = found.0.iter_mut();
        while let Some((block, data)) = records.next::<D>() {
            if block == Block::KEY {
                key = data;
            } else if matches!(block, Block::SAMPLE | Block::ROOTS)
                && let Some(tag) = tags.next()
            {
                *tag = Self::tag(key, block);
            }
        }
        found
    }

    fn is_full(self) -> bool {
        self.0.last() != Some(&0)
    }

    fn has(&self, key: &[u8], kind: Block) -> bool {
        self.0.contains(&Self::tag(key, kind))
    }
}

/// Where the client's answers are in the text that a resumed call holds as its arguments.
#[derive(Default)]
pub struct Answers {
    /// Before 2026, the one question that was answered.
    pub(crate) key: Span,
    /// Its result, or nothing for an error. In 2026, an object with a result for each key.
    pub(crate) value: Span,
    pub(crate) non_forms: NonForms,
}

impl<D: Device> Call<'_, D> {
    /// Adds a question. `json` is constant: a form's schema, or sampling's other parameters.
    pub fn ask(
        &mut self,
        question: Question,
        key: &[u8],
        text: &[u8],
        json: &'static [u8],
    ) -> Result<(), Error> {
        let json = match (json.trim_ascii_start(), question) {
            ([], Question::Sample) => br#"{"maxTokens":128}"#,
            ([], _) => br#"{"type":"object","properties":{}}"#.as_slice(),
            (json, _) => json,
        };
        let needed = if question == Question::Sample {
            "maxTokens"
        } else {
            "properties"
        };
        let is_json = scan::is_valid(json) && path::find(json, needed.as_bytes()).is_ok();
        let is_key =
            !key.is_empty() && string::clean_end(key, 0) == key.len() && !key.contains(&b'/');
        if !is_json || !is_key || !self.def.can_resume() || self.request == Request::NONE {
            return Err(Error::Invalid);
        }
        let reply = &mut *self.reply;
        if self.abilities.0 >> question as u8 & 1 == 0 {
            if reply.outcome != Outcome::Asking {
                let name = question.capability();
                reply.explain::<D>(Outcome::Lacking, &|out| {
                    out.then_text("The client does not offer ", name)
                });
                let _ = reply.copy(Block::KEY, name);
            }
            return Err(Error::Unsupported);
        }
        if reply.outcome != Outcome::Asking {
            reply.reset::<D>(Outcome::Asking);
        }
        let mut records = reply.records();
        if core::iter::from_fn(|| records.next::<D>())
            .any(|(block, other)| block == Block::KEY && bytes::same(other, key))
            || question != Question::Elicit && NonForms::of::<D>(reply.records()).is_full()
        {
            return Err(Error::Invalid);
        }
        reply.copy(Block::KEY, key)?;
        reply.copy(Block::TEXT, text)?;
        let loan = Loan {
            address: json.as_ptr().expose_provenance(),
            len: json.len(),
            release: None,
        };
        reply.lend::<D>(question.block(), loan)
    }

    /// In a resumed call, turns [`Self::readable`] to the answer to one question. If the client
    /// refused, there is nothing to read, and the call is answered with a failure that says so.
    pub fn answer(&mut self, key: &[u8]) -> Result<(), Error> {
        self.focus = Some(Span::NONE);
        let text = &*self.arguments;
        let Answers {
            key: answered,
            value,
            non_forms,
        } = self.answers.ok_or(Error::Absent)?;
        let result = match answered.is_some() {
            true => bytes::same(answered.of(text), key).then(|| value.of(text)),
            false => path::find(value.of(text), key)
                .ok()
                .filter(|result| result.starts_with(b"{")),
        };
        let result = result.ok_or(Error::Absent)?;
        let has = |member: &str| path::find(result, member.as_bytes());
        let is_given = if non_forms.has(key, Block::SAMPLE) {
            has("role").is_ok()
        } else if non_forms.has(key, Block::ROOTS) {
            has("roots").is_ok()
        } else {
            let action = has("action").ok().and_then(string::Text::of);
            action.is_some_and(|action| action.is(b"accept"))
        };
        if !is_given {
            self.reply.explain::<D>(Outcome::Failed, &|out| {
                out.then_text("The client or its user refused the question named ", key)
            });
            return Err(Error::Refused);
        }
        self.focus = Some(Span::around(result, text));
        Ok(())
    }
}
