//! Plays captured exchanges on one link, at their own pace or at the client's if that is quicker.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use agentgatt_core::code;
use futures::{StreamExt, channel::mpsc::Receiver};
use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};

use super::script::{Cue, Script};
use crate::{
    capture::transcript::{Exchange, Part, Role, canonical, without_ids},
    link::{Heard, Outgoing, Unreachable},
};

/// Seconds. An event this soon after a reply comes with it, before a `call` can hang up.
const WITH_THE_REPLY: f64 = 0.1;

pub struct Player {
    script: Arc<Mutex<Script>>,
    requests: Receiver<Outgoing>,
    playing: Vec<Playing>,
    /// Replies that were not captured as such.
    ready: VecDeque<Value>,
}

struct Playing {
    exchange: Arc<Exchange>,
    /// The place of its next part.
    next: usize,
    id: Value,
    progress_token: Value,
    /// A moment now, and the captured time that it stands for.
    clock: (Instant, f64),
    /// Parts up to this line are overdue: the client has done what came after them.
    hurry_to: usize,
    is_cancelled: bool,
    answer: Option<String>,
}

impl Player {
    /// Begins the next link, and gives its Meta.
    pub fn start(
        script: Arc<Mutex<Script>>,
        requests: Receiver<Outgoing>,
    ) -> Result<(Self, Value), Unreachable> {
        let link = (script.lock().unwrap_or_else(PoisonError::into_inner)).next_link();
        let link = link.map_err(Unreachable::new)?;
        let meta = link.opening.value();
        let player = Self {
            playing: vec![Playing::new(link, &Value::Null)],
            ready: VecDeque::new(),
            script,
            requests,
        };
        Ok((player, meta))
    }

    /// What the device says next, or `None` when the link ends.
    pub async fn next(&mut self) -> Option<Heard> {
        loop {
            if let Some(message) = self.ready.pop_front() {
                return Some(say(&message));
            }
            self.playing.retain(|playing| playing.part().is_some());
            let now = Instant::now();
            let turns = self
                .playing
                .iter()
                .enumerate()
                .filter_map(|(index, playing)| {
                    Some((playing.due()?.max(now), playing.part()?.line, index))
                });
            let request = match turns.min() {
                Some((due, _, index)) if due == now => match self.playing[index].step() {
                    Step::Say(heard) => return Some(heard),
                    Step::Pass => continue,
                    Step::HangUp => return None,
                },
                Some((due, ..)) => timeout_at(due, self.requests.next()).await.ok(),
                None => Some(self.requests.next().await),
            };
            if let Some(request) = request {
                self.hear(serde_json::from_slice(&request?.message).ok()?);
            }
        }
    }

    fn hear(&mut self, message: Value) {
        let id = message["id"].clone();
        match message["method"].as_str() {
            Some("notifications/cancelled") => {
                self.reach(&message["params"]["requestId"], |one| {
                    one.is_cancelled = true
                });
            }
            Some("ping") => {
                (self.ready).push_back(json!({"jsonrpc": "2.0", "id": id, "result": {}}))
            }
            Some(_) if id.is_null() => {}
            Some(_) => self.request(&message),
            None => self.reach(&id, |one| {
                one.answer = Some(canonical(without_ids(message)))
            }),
        }
    }

    fn request(&mut self, request: &Value) {
        let cue = (self.script.lock().unwrap_or_else(PoisonError::into_inner)).cue(request);
        let mut reply = match cue {
            Cue::Play(exchange) => {
                // A call from another link shows that the client is not waiting for this one's end.
                self.playing
                    .retain(|other| other.exchange.link == exchange.link || other.is_open());
                self.hurry(exchange.link, exchange.opening.line);
                let playing = Playing::new(exchange, request);
                playing.explain_wait();
                return self.playing.push(playing);
            }
            Cue::Repeat(reply) => reply,
            Cue::Refuse(why) => error(code::INVALID_REQUEST, &why),
        };
        set(&mut reply, "/id", &request["id"]);
        self.ready.push_back(reply);
    }

    /// Tells the call `id` what the client did, and hurries to where that matters.
    fn reach(&mut self, id: &Value, tell: impl FnOnce(&mut Playing)) {
        let Some(playing) = self.playing.iter_mut().find(|playing| playing.id == *id) else {
            return;
        };
        tell(playing);
        let matters = |part: &&Part| matches!(part.role, Role::Cancel | Role::Answer | Role::Reply);
        let (link, part) = (playing.exchange.link, playing.rest().iter().find(matters));
        if let Some(line) = part.map(|part| part.line) {
            self.hurry(link, line);
        }
    }

    fn hurry(&mut self, link: usize, line: usize) {
        for playing in self
            .playing
            .iter_mut()
            .filter(|one| one.exchange.link == link)
        {
            playing.hurry_to = playing.hurry_to.max(line);
        }
    }
}

enum Step {
    Say(Heard),
    Pass,
    HangUp,
}

impl Playing {
    fn new(exchange: Arc<Exchange>, request: &Value) -> Self {
        Self {
            next: 0,
            id: request["id"].clone(),
            progress_token: request["params"]["_meta"]["progressToken"].clone(),
            clock: (Instant::now(), exchange.opening.t),
            hurry_to: 0,
            is_cancelled: false,
            answer: None,
            exchange,
        }
    }

    fn rest(&self) -> &[Part] {
        &self.exchange.parts[self.next..]
    }

    fn part(&self) -> Option<&Part> {
        self.rest().first()
    }

    /// Whether the client still waits for it.
    fn is_open(&self) -> bool {
        let played = &self.exchange.parts[..self.next];
        !self.id.is_null() && played.iter().all(|part| part.role != Role::Reply)
    }

    /// When its next part is to be played; `None` while that is the client's to do.
    fn due(&self) -> Option<Instant> {
        let (part, (then, t)) = (self.part()?, self.clock);
        match part.role {
            Role::Cancel => self.is_cancelled.then_some(then),
            Role::Answer => (self.is_cancelled || self.answer.is_some()).then_some(then),
            _ if part.line <= self.hurry_to => Some(then),
            _ => Some(then + Duration::from_secs_f64((part.t - t).max(0.0))),
        }
    }

    fn explain_wait(&self) {
        if self.part().is_some_and(|next| next.role == Role::Cancel) && !self.is_cancelled {
            tracing::info!("the captured call was cancelled here, so the replay waits for that");
        }
    }

    fn step(&mut self) -> Step {
        let exchange = self.exchange.clone();
        let part = &exchange.parts[self.next];
        self.next += 1;
        if part.line <= self.hurry_to || matches!(part.role, Role::Cancel | Role::Answer) {
            self.clock = (Instant::now(), part.t);
        }
        self.explain_wait();
        let mut message = part.value();
        match part.role {
            Role::Loss => return Step::HangUp,
            Role::Damaged => return Step::Say(Heard::Lost(Vec::from_iter(self.id.as_u64()))),
            Role::Garbled => {
                // What was not UTF-8 must stay so, or the frame could pass for JSON.
                let pieces = message.as_str().unwrap_or_default().split('\u{fffd}');
                let pieces = Vec::from_iter(pieces.map(str::as_bytes));
                return Step::Say(Heard::Message(pieces.join(&0xff)));
            }
            Role::Event => return Step::Say(say(&message)),
            Role::Progress if !self.progress_token.is_null() => {
                set(&mut message, "/params/progressToken", &self.progress_token);
            }
            Role::Question => {}
            Role::Reply => self.clock = (Instant::now(), part.t + WITH_THE_REPLY),
            Role::Answer if self.answer.take() != Some(canonical(message.clone())) => {
                self.next = exchange.parts.len();
                message = match self.is_cancelled {
                    true => error(code::CANCELLED, "Cancelled"),
                    false => error(code::INTERNAL_ERROR, "the capture has another answer"),
                };
            }
            _ => return Step::Pass,
        }
        set(&mut message, "/id", &self.id);
        Step::Say(say(&message))
    }
}

fn set(message: &mut Value, path: &str, value: &Value) {
    if let Some(place) = message.pointer_mut(path).filter(|place| !place.is_null()) {
        *place = value.clone();
    }
}

fn error(code: i32, message: &str) -> Value {
    json!({"jsonrpc": "2.0", "id": 0, "error": {"code": code, "message": message}})
}

fn say(message: &Value) -> Heard {
    Heard::Message(message.to_string().into_bytes())
}
