//! Runs one request for a person, who sees its progress and fills in its forms.

use std::{
    io::{self, IsTerminal, Write},
    pin::pin,
};

use agentgatt::{
    conversation::{Abilities, Caller, Conversation, Step, dismissal},
    device::Connected,
    session::Failure,
    text::printable,
};
use clap::Args;
use futures::{FutureExt, future::Fuse};
use rmcp::model::{InputRequests, InputResponses};
use serde_json::{Map, Value, json};
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use super::{Options, output, progress::Meter, values};

#[derive(Args)]
pub struct Asking {
    /// Take the answers to a device's questions from standard input, even if it is no terminal
    #[arg(long)]
    ask: bool,
}

impl Asking {
    pub async fn converse(
        &self,
        link: &Connected,
        request: (&'static str, Value),
        cancel: &CancellationToken,
        options: &Options,
    ) -> Result<Value, Failure> {
        let can_answer = self.ask || (io::stdin().is_terminal() && io::stderr().is_terminal());
        let caller = Caller {
            abilities: if can_answer {
                Abilities::FORMS
            } else {
                Abilities::default()
            },
            progress: true,
            cancel: cancel.clone(),
        };
        let mut conversation = Conversation::start(link, request, None, caller, options.timeout);
        let mut meter = Meter::new(options.json);
        let mut asking = pin!(Fuse::terminated());
        loop {
            tokio::select! {
                biased;
                step = conversation.next() => match step {
                    Step::Progress(progress) => meter.show(&progress),
                    Step::Questions(forms) => {
                        meter = Meter::new(options.json);
                        asking.set(answers(forms).fuse());
                    }
                    Step::Done(Err(Failure::Lacking(Abilities::FORMS))) if !can_answer => {
                        let why = "the device has a question; run this on a terminal, or with --ask";
                        return Err(Failure::Unfinished(why.into()));
                    }
                    Step::Done(outcome) => return outcome,
                },
                answers = &mut asking => conversation.answer(answers),
            }
        }
    }
}

async fn answers(forms: InputRequests) -> InputResponses {
    let (sender, answers) = oneshot::channel();
    // A read cannot be interrupted, so it gets a thread that nothing waits for.
    std::thread::spawn(move || {
        let fill = |(key, form)| (key, fill(&json!(form)["params"]).unwrap_or_else(dismissal));
        sender.send(forms.into_iter().map(fill).collect())
    });
    answers.await.unwrap_or_default()
}

/// `None` at the end of input. Only a typed yes is consent.
fn fill(form: &Value) -> Option<Value> {
    let message = output::plain(&form["message"]);
    let consent = read_line(&format!("The device asks: {message}\nAccept? [y/N] "))?;
    if !["y", "yes"].contains(&consent.trim().to_lowercase().as_str()) {
        return Some(json!({"action": "decline"}));
    }
    let schema = form["requestedSchema"].as_object()?;
    let mut content = Map::new();
    for (name, field) in schema.get("properties")?.as_object()? {
        let is_required = values::required(schema).any(|required| required == name);
        content.extend(read_field(name, field, is_required)?.map(|value| (name.clone(), value)));
    }
    Some(json!({"action": "accept", "content": content}))
}

/// Asks until the value fits. An empty line takes the default, or leaves an optional field out.
fn read_field(name: &str, field: &Value, is_required: bool) -> Option<Option<Value>> {
    let (default, choices) = (field.get("default"), values::choices(field));
    let mut prompt = format!("  {name} ({})", values::outline(field));
    prompt.extend(field["description"].as_str().map(|text| format!(" {text}")));
    prompt.extend(default.map(|value| format!(" [{}]", output::plain(value))));
    loop {
        let typed = read_line(&format!("{prompt}: "))?;
        if typed.is_empty() && (default.is_some() || !is_required) {
            return Some(default.cloned());
        }
        let fits = |value: &Value| choices.is_empty() || choices.contains(&value);
        match values::value(field, &typed).filter(fits) {
            Some(value) if !typed.is_empty() => return Some(Some(value)),
            _ => output::remark(&format!("  '{name}' must be {}", values::outline(field))),
        }
    }
}

fn read_line(prompt: &str) -> Option<String> {
    let _ = write!(io::stderr(), "{}", printable(prompt));
    let line = super::input::line();
    // No terminal has echoed the line's end.
    if line.is_none() || !io::stdin().is_terminal() {
        output::remark("");
    }
    line
}
