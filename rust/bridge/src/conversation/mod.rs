//! A call, a read or a prompt, through all its rounds of questions and answers.
//!
//! A device of the 2026 revision ends each round with a result, and is called again with the
//! answers. An older one keeps the call open, and sends a request of its own. Callers see neither.

mod question;

use std::{mem, time::Duration};

use rmcp::model::{InputRequests, InputResponses};
use serde_json::{Map, Value, json};
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

pub use self::question::Abilities;
use crate::{
    device::Connected,
    handshake::stateless_meta,
    session::{Call, Failure, Outcome, Progress, Question, Request, Session, Update},
};

const MAX_ROUNDS: u32 = 32;
/// How long a device has to end a call whose question is withdrawn, before that is cancelled.
const WITHDRAWAL: Duration = Duration::from_secs(2);
/// For an older device's question, which has no key.
const ONLY_KEY: &str = "question";

/// Who is calling.
pub struct Caller {
    /// What it can be asked.
    pub abilities: Abilities,
    /// Whether it wants progress.
    pub progress: bool,
    /// Stops the call.
    pub cancel: CancellationToken,
}

/// What happened in a conversation.
#[derive(Debug)]
pub enum Step {
    /// It is still running.
    Progress(Progress),
    /// It waits for [`Conversation::answer`].
    Questions(InputRequests),
    /// The last step.
    Done(Result<Value, Failure>),
}

/// A round that a device of the 2026 revision has ended with questions.
struct Round {
    state: String,
    keys: Vec<String>,
}

enum Stage {
    /// With the round that this request answers, which stays open unless the request is sent.
    Running(Call, Option<Round>),
    /// An older device waits for the response with this id.
    Asking(Call, Value),
    Parked(Round, Instant),
    Failed(Failure),
    Over,
}

/// A request under way, on one link. Dropping it cancels it, or withdraws its question.
pub struct Conversation {
    session: Session,
    stateless: bool,
    method: &'static str,
    /// Kept, since a device wants the same arguments in each round, byte for byte.
    params: Value,
    timeout: Duration,
    caller: Caller,
    stage: Stage,
    rounds: u32,
    progress: f64,
}

impl Conversation {
    /// Sends the request. `answers` are those that a client gave before it was asked. `timeout`
    /// is for each reply or report from the device, and for each round of answers.
    pub fn start(
        link: &Connected,
        (method, params): (&'static str, Value),
        answers: Option<InputResponses>,
        caller: Caller,
        timeout: Duration,
    ) -> Self {
        let mut conversation = Self {
            session: link.session.clone(),
            stateless: link.catalog.stateless && !link.info.meta.never_asks,
            stage: Stage::Over,
            rounds: 0,
            progress: f64::NEG_INFINITY,
            method,
            params,
            timeout,
            caller,
        };
        conversation.stage = Stage::Running(conversation.send(None, answers), None);
        conversation
    }

    fn round_params(&self, round: Option<&Round>, answers: Option<InputResponses>) -> Value {
        let mut params = self.params.clone();
        if self.stateless {
            params["_meta"] = stateless_meta(self.caller.abilities);
            if let Some(answers) = answers {
                params["inputResponses"] = json!(answers);
            }
            if let Some(round) = round {
                params["requestState"] = round.state.as_str().into();
            }
        }
        params
    }

    fn send(&self, round: Option<&Round>, answers: Option<InputResponses>) -> Call {
        self.session.start(Request {
            progress: self.caller.progress,
            // Even of a 2026 device: that may be known from the cache, of an earlier firmware.
            questions: true,
            cancel: self.caller.cancel.clone(),
            ..Request::new(self.method, self.round_params(round, answers), self.timeout)
        })
    }

    /// Goes on for a later request of the same client's.
    pub fn hand_to(&mut self, caller: Caller) {
        if let Stage::Asking(call, _) = &mut self.stage {
            call.cancel_by(caller.cancel.clone());
        }
        (self.caller, self.progress) = (caller, f64::NEG_INFINITY);
    }

    /// Answers the open questions. Each round takes one set of answers, and ignores any more.
    pub fn answer(&mut self, mut answers: InputResponses) {
        self.stage = match mem::replace(&mut self.stage, Stage::Over) {
            Stage::Parked(round, _) => {
                answers.retain(|key, _| round.keys.contains(key));
                Stage::Running(self.send(Some(&round), Some(answers)), Some(round))
            }
            Stage::Asking(call, id) => {
                let answer = answers.remove(ONLY_KEY).unwrap_or_else(dismissal);
                match call.answer(&id, answer) {
                    Ok(()) => Stage::Running(call, None),
                    Err(failure) => Stage::Failed(failure),
                }
            }
            stage => stage,
        };
    }

    /// The next step, until [`Step::Done`]. While a question is open, it tells if the call ends
    /// meanwhile. Dropping this future loses nothing.
    pub async fn next(&mut self) -> Step {
        loop {
            let update = match &mut self.stage {
                Stage::Running(call, _) | Stage::Asking(call, _) => call.next().await,
                Stage::Parked(_, deadline) => {
                    let waited = humantime::format_duration(self.timeout);
                    let why = tokio::select! {
                        () = self.caller.cancel.cancelled() => "it was cancelled".into(),
                        () = self.session.lost() => "the link was lost".into(),
                        () = sleep_until(*deadline) => format!("{waited} passed"),
                    };
                    let why = format!("{why} before the device's question was answered");
                    return self.fail(Failure::Unfinished(why));
                }
                Stage::Failed(failure) => Update::Done(Err(failure.clone())),
                Stage::Over => return std::future::pending().await,
            };
            return match update {
                // MCP has progress rise, and a device may count each round afresh.
                Update::Progress(report) if report.progress <= self.progress => continue,
                Update::Progress(report) => {
                    self.progress = report.progress;
                    Step::Progress(report)
                }
                Update::Question(question) => self.take_question(question),
                Update::Done(Ok(result)) => self.take_result(result),
                Update::Done(Err(failure)) => {
                    self.stage = match mem::replace(&mut self.stage, Stage::Over) {
                        Stage::Running(_, Some(round)) if failure.is_unsent() => {
                            Stage::Parked(round, Instant::now())
                        }
                        _ => Stage::Over,
                    };
                    self.fail(failure)
                }
            };
        }
    }

    fn take_question(&mut self, Question { id, request }: Question) -> Step {
        match mem::replace(&mut self.stage, Stage::Over) {
            Stage::Running(call, _) => {
                self.stage = Stage::Asking(call, id);
                self.put(&Map::from_iter([(ONLY_KEY.to_owned(), request)]))
            }
            _ => self.fail(question::malformed("its last one is still open")),
        }
    }

    fn take_result(&mut self, mut result: Value) -> Step {
        self.stage = Stage::Over;
        let kind = (result.as_object_mut()).and_then(|result| result.shift_remove("resultType"));
        match kind.as_ref().map(Value::as_str) {
            None | Some(Some("complete")) => Step::Done(Ok(result)),
            Some(Some("input_required")) if self.stateless => {
                let asked = result["inputRequests"].as_object().cloned();
                let asked = asked.unwrap_or_default();
                // With nothing to resume by, calling again would start the tool again.
                let Some(state) = result["requestState"].as_str() else {
                    return self.fail(question::malformed("it has no requestState"));
                };
                let round = Round {
                    state: state.to_owned(),
                    keys: asked.keys().cloned().collect(),
                };
                self.stage = Stage::Parked(round, Instant::now() + self.timeout);
                self.put(&asked)
            }
            Some(_) => self.fail(Failure::Unanswered(
                "the device's result is of an unknown type".into(),
            )),
        }
    }

    fn put(&mut self, asked: &Map<String, Value>) -> Step {
        self.rounds += 1;
        match self.caller.abilities.admit(asked) {
            Ok(_) if self.rounds > MAX_ROUNDS => self.fail(Failure::Unfinished(format!(
                "the device asked more than {MAX_ROUNDS} rounds of questions"
            ))),
            Ok(questions) => Step::Questions(questions),
            Err(failure) => self.fail(failure),
        }
    }

    /// A device that has asked has started, whatever becomes of a later request.
    fn fail(&mut self, failure: Failure) -> Step {
        self.withdraw();
        Step::Done(Err(match failure.outcome() {
            Outcome::NotRun if self.rounds > 0 => {
                Failure::Unfinished(format!("the device did not take the answer ({failure})"))
            }
            _ => failure,
        }))
    }

    /// Frees the device's slot. A round that has ended has no request left to cancel, so it is
    /// answered as dismissed.
    fn withdraw(&mut self) {
        let round = match mem::replace(&mut self.stage, Stage::Over) {
            Stage::Parked(round, _) => Some(round),
            // A state goes to the device once, in case that device would take it twice.
            Stage::Running(call, round) => round.filter(|_| call.abandon_unsent()),
            _ => None,
        };
        let Some(round) = round else {
            return;
        };
        let answers = round.keys.iter().map(|key| (key.clone(), dismissal()));
        let params = self.round_params(Some(&round), Some(answers.collect()));
        (self.session).start_unheeded(Request::new(self.method, params, WITHDRAWAL));
    }
}

impl Drop for Conversation {
    fn drop(&mut self) {
        self.withdraw();
    }
}

/// The answer to a question that nobody answered.
pub fn dismissal() -> Value {
    json!({"action": "cancel"})
}
