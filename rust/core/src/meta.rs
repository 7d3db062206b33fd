//! What the device says of itself: Meta, and the result of `initialize`.

use crate::device::{Device, Kind};
use crate::hub::Hub;
use crate::json::string;
use crate::json::write::{Flow, Writer};

/// The revisions of MCP that `initialize` can agree on, the newest first.
pub const REVISIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

impl<D: Device> Hub<D> {
    /// Copies Meta from `offset` into `buffer`, and gives its whole length.
    #[inline(never)]
    pub fn read_meta(&self, buffer: &mut [u8], offset: usize) -> usize {
        let mut len = 0usize;
        Writer::stream(&mut |out| self.write_meta(out), &mut |byte| {
            if let Some(place) = len.checked_sub(offset).and_then(|at| buffer.get_mut(at)) {
                *place = byte;
            }
            len += 1;
        });
        len
    }

    #[inline(never)]
    fn write_meta(&self, out: &mut Writer) -> Flow {
        let limits = self.device.limits();
        out.then_text(
            r#"{"protocol":"agentgatt","version":"1.0","name":""#,
            self.device.name(),
        )?;
        out.lit(r#"","maxMessageSize":"#)?;
        out.unsigned(limits.max_message as u32)?;
        out.lit(r#","window":"#)?;
        out.unsigned(limits.window as u32)?;
        let (mut digits, mut hash) = ([0; 16], self.catalog);
        for digit in &mut digits {
            hash = hash.rotate_left(4);
            *digit = string::hex_digit(hash as u8);
        }
        out.then_text(r#","catalog":""#, &digits)?;
        out.lit(r#""}"#)
    }

    /// Writes the members of `initialize`'s result.
    #[inline(never)]
    pub(crate) fn write_initialize(&self, out: &mut Writer, revision: usize) -> Flow {
        let revision = REVISIONS.get(revision).copied().unwrap_or_default();
        out.then_text(r#""protocolVersion":""#, revision.as_bytes())?;
        out.lit(r#"","capabilities":{"tools":{}"#)?;
        if Kind::Resource.is_compiled() {
            out.lit(r#","resources":{}"#)?;
        }
        if Kind::Prompt.is_compiled() {
            out.lit(r#","prompts":{}"#)?;
        }
        if cfg!(feature = "events") {
            out.lit(r#","logging":{}"#)?;
        }
        out.then_text(r#"},"serverInfo":{"name":""#, self.device.name())?;
        out.then_text(r#"","version":""#, self.device.version())?;
        out.lit(r#""}"#)?;
        if let instructions @ [_, ..] = self.device.instructions() {
            out.then_text(r#","instructions":""#, instructions)?;
            out.lit("\"")?;
        }
        out.lit(r#","_meta":{"agentgatt/meta":"#)?;
        self.write_meta(out)?;
        out.lit("}")
    }
}
