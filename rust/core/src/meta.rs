//! What the device says of itself: Meta, and the results of `initialize` and `server/discover`.

use core::sync::atomic::Ordering::Relaxed;

use crate::bytes;
use crate::device::{Definition, Device, Kind};
use crate::hub::Hub;
use crate::json::write::{Flow, Writer};
use crate::json::{number, string};

/// The revisions of MCP that `initialize` can agree on, the newest first.
pub const REVISIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

/// The revision that needs no `initialize`.
pub const STATELESS_REVISION: &str = "2026-07-28";
/// All of them, as JSON.
pub(crate) const SUPPORTED_VERSIONS: &str =
    r#"["2026-07-28","2025-11-25","2025-06-18","2025-03-26","2024-11-05"]"#;

impl<D: Device> Hub<D> {
    /// Copies Meta from `offset` into `buffer`, and gives its whole length.
    pub fn read_meta(&self, buffer: &mut [u8], offset: usize) -> usize {
        let mut len = 0usize;
        Writer::stream(&|out| self.write_meta(out), &mut |part| {
            if let Some(mut to) = buffer.get_mut(len.saturating_sub(offset)..)
                && let Some(from) = part.get(offset.saturating_sub(len)..)
            {
                bytes::fill(&mut to, from);
            }
            len += part.len();
        });
        len
    }

    fn write_meta(&self, out: &mut Writer) -> Flow {
        let limits = self.device.limits();
        // Questions are all that a bridge would gain from the longer requests of 2026.
        let mut defs = self.device.definitions().iter();
        let never_asks = cfg!(feature = "stateless") && !defs.any(|def| def.can_resume());
        let mut hash = [0; 16];
        for (digits, half) in hash.as_chunks_mut::<8>().0.iter_mut().zip(&self.catalog) {
            let mut bits = half.load(Relaxed);
            for digit in digits {
                bits = bits.rotate_left(4);
                *digit = string::hex_digit(bits as u8);
            }
        }
        out.format(
            r#"{"protocol":"agentgatt","version":"1.0","name":"$","maxMessageSize":%,"window":%,"catalog":"%"%%}"#,
            &[
                self.device.name(),
                number::format(limits.max_message as u32, &mut Default::default()),
                number::format(limits.window as u32, &mut Default::default()),
                &hash,
                if cfg!(feature = "previews") { br#","dryRun":true"# } else { b"" },
                if never_asks { br#","asks":false"# } else { b"" },
            ],
        )
    }

    /// Writes the members of `initialize`'s result.
    #[inline(never)]
    pub(crate) fn write_initialize(&self, out: &mut Writer, revision: usize) -> Flow {
        let revision = REVISIONS.get(revision).copied().unwrap_or_default();
        let template = r#""protocolVersion":"%","serverInfo":{"name":"$","version":"$"},"_meta":{"#;
        self.describe(out, template, revision, cfg!(feature = "dynamic"))
    }

    /// Writes the members of `server/discover`'s result.
    pub(crate) fn write_discover(&self, out: &mut Writer) -> Flow {
        let template = r#""supportedVersions":%,"_meta":{"io.modelcontextprotocol/serverInfo":{"name":"$","version":"$"},"#;
        // In this revision a client hears of changes only by listening.
        let announces = cfg!(all(feature = "dynamic", feature = "subscriptions"));
        self.describe(out, template, SUPPORTED_VERSIONS, announces)
    }

    /// `start` takes the versions and the device's name and version, and ends inside `_meta`.
    fn describe(&self, out: &mut Writer, start: &str, versions: &str, announces: bool) -> Flow {
        let when = |is_on: bool, text: &'static str| if is_on { text.as_bytes() } else { b"" };
        out.format(
            start,
            &[
                versions.as_bytes(),
                self.device.name(),
                self.device.version(),
            ],
        )?;
        out.lit(r#""agentgatt/meta":"#)?;
        self.write_meta(out)?;
        let changes = when(announces, r#""listChanged":true"#);
        out.format(r#"},"capabilities":{"tools":{%}"#, &[changes])?;
        if Kind::Resource.is_compiled() {
            let subscribe = when(cfg!(feature = "subscriptions"), r#""subscribe":true"#);
            let comma = when(announces && !subscribe.is_empty(), ",");
            out.format(r#","resources":{%%%}"#, &[changes, comma, subscribe])?;
        }
        if Kind::Prompt.is_compiled() {
            out.format(r#","prompts":{%}"#, &[changes])?;
        }
        if cfg!(feature = "completion") {
            out.lit(r#","completions":{}"#)?;
        }
        out.lit(if cfg!(feature = "events") {
            r#","logging":{}}"#
        } else {
            "}"
        })?;
        match self.device.instructions() {
            [] => Ok(()),
            instructions => out.format(r#","instructions":"$""#, &[instructions]),
        }
    }
}
