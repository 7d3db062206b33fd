//! What is timed.

use super::echo::Size::{self, Large, Small};
use crate::{
    client::Era::{self, Of2025, Of2026},
    server::Transport::{self, Http, Sockets, Stdio},
};

#[derive(Clone, Copy)]
pub struct Case {
    pub name: &'static str,
    /// `None` for `agentgatt call`.
    pub transport: Option<Transport>,
    pub era: Era,
    pub devices: u8,
    /// On each device.
    pub tools: u16,
    pub size: Size,
    pub serial: bool,
    /// These two are the bridge's alone: the baseline has neither.
    pub token: bool,
    pub capture: bool,
}

const fn case(name: &'static str, transport: Transport, era: Era) -> Case {
    Case {
        name,
        transport: Some(transport),
        era,
        devices: 1,
        tools: 8,
        size: Small,
        serial: false,
        token: false,
        capture: false,
    }
}

const fn command(name: &'static str) -> Case {
    Case {
        transport: None,
        ..case(name, Stdio, Of2025)
    }
}

impl Case {
    const fn fleet(self, devices: u8, tools: u16) -> Self {
        Self {
            devices,
            tools,
            ..self
        }
    }

    const fn large(self) -> Self {
        Self {
            size: Large,
            ..self
        }
    }

    const fn serial(self) -> Self {
        Self {
            serial: true,
            ..self
        }
    }

    const fn token(self) -> Self {
        Self {
            token: true,
            ..self
        }
    }

    const fn capture(self) -> Self {
        Self {
            capture: true,
            ..self
        }
    }
}

pub const CASES: &[Case] = &[
    case("stdio", Stdio, Of2025),
    case("stdio-2026", Stdio, Of2026),
    case("stdio-sockets", Sockets, Of2025),
    case("stdio-token", Stdio, Of2025).token(),
    case("stdio-capture", Stdio, Of2025).capture(),
    case("stdio-large", Stdio, Of2025).large(),
    case("stdio-1x800", Stdio, Of2025).fleet(1, 800),
    case("stdio-20x8", Stdio, Of2025).fleet(20, 8),
    case("stdio-20x800", Stdio, Of2025).fleet(20, 800),
    case("stdio-serial", Stdio, Of2025).serial(),
    case("stdio-serial-large", Stdio, Of2025).serial().large(),
    case("http", Http, Of2025),
    case("http-2026", Http, Of2026),
    case("http-token", Http, Of2025).token(),
    case("http-large", Http, Of2025).large(),
    case("http-1x800", Http, Of2025).fleet(1, 800),
    case("http-20x8", Http, Of2025).fleet(20, 8),
    case("http-20x800", Http, Of2025).fleet(20, 800),
    command("call"),
    command("call-capture").capture(),
    command("call-large").large(),
    command("call-1x800").fleet(1, 800),
];
