//! A reply's records as MCP content: a tool's result, a resource's contents or a prompt's messages.

use crate::device::{Definition, Device, Kind};
use crate::json::write::{Flow, Writer};
use crate::reply::{Block, Records};

/// A block of content, with the records before it that describe it.
struct Item<'a> {
    block: Block,
    data: &'a [u8],
    uri: &'a [u8],
    mime_type: &'a [u8],
    is_assistant: bool,
}

/// The next block. `uri` and `mime_type` serve one that names none.
fn next<'a, D: Device>(
    records: &mut Records<'a>,
    uri: &mut &'a [u8],
    mime_type: &'a [u8],
) -> Option<Item<'a>> {
    let mut item = Item {
        block: Block::TEXT,
        data: &[],
        uri,
        mime_type,
        is_assistant: false,
    };
    loop {
        (!records.is_empty()).then_some(())?;
        (item.block, item.data) = records.next::<D>()?;
        match item.block {
            Block::ADDRESS if cfg!(feature = "templates") => {
                (*uri, item.uri) = (item.data, item.data)
            }
            Block::URI if cfg!(feature = "rich") => item.uri = item.data,
            Block::MIME_TYPE if cfg!(feature = "rich") => item.mime_type = item.data,
            Block::ASSISTANT if cfg!(feature = "rich") => item.is_assistant = true,
            Block::KEY if cfg!(feature = "asking") => {}
            Block::RETRY_AFTER if cfg!(feature = "rates") => {}
            _ => return Some(item),
        }
    }
}

impl Item<'_> {
    fn is_binary(&self) -> bool {
        cfg!(feature = "rich") && matches!(self.block, Block::IMAGE | Block::AUDIO | Block::BLOB)
    }

    /// Writes it as the contents of a resource.
    fn write_resource(&self, out: &mut Writer) -> Flow {
        out.then_text(r#"{"uri":""#, self.uri)?;
        out.optional(r#"","mimeType":""#, self.mime_type)?;
        if self.is_binary() {
            out.lit(r#"","blob":""#)?;
            out.base64(self.data)?;
        } else {
            out.then_text(r#"","text":""#, self.data)?;
        }
        out.lit(r#""}"#)
    }

    /// Writes it as a content block.
    fn write_block(&self, out: &mut Writer) -> Flow {
        if cfg!(feature = "rich") && !matches!(self.block, Block::TEXT | Block::STRUCTURE) {
            return self.write_rich(out);
        }
        out.then_text(r#"{"type":"text","text":""#, self.data)?;
        out.lit(r#""}"#)
    }

    fn write_rich(&self, out: &mut Writer) -> Flow {
        match self.block {
            Block::IMAGE | Block::AUDIO => {
                let kind = if self.block == Block::IMAGE {
                    b"image"
                } else {
                    b"audio"
                };
                out.format(
                    r#"{"type":"%","mimeType":"$","data":""#,
                    &[kind, self.mime_type],
                )?;
                out.base64(self.data)?;
            }
            Block::LINK => {
                out.format(
                    r#"{"type":"resource_link","uri":"$","name":"$"#,
                    &[self.uri, self.data],
                )?;
                out.optional(r#"","mimeType":""#, self.mime_type)?;
            }
            _ => {
                out.lit(r#"{"type":"resource","resource":"#)?;
                self.write_resource(out)?;
                return out.lit("}");
            }
        }
        out.lit(r#""}"#)
    }
}

/// Writes `result`, which opens that member, and the rest of the response to a call, a read or a prompt.
#[cfg_attr(feature = "rich", inline(never))]
pub fn write<D: Device>(
    out: &mut Writer,
    result: &str,
    def: &'static D::Def,
    is_error: bool,
    mut records: Records,
) -> Flow {
    let is_resource = def.kind().is_readable();
    let is_prompt = def.kind() == Kind::Prompt && Kind::Prompt.is_compiled();
    let (open, mut uri, mime_type): (_, &[u8], &[u8]) = match () {
        () if is_resource => (r#""contents":["#, def.key(), def.mime_type()),
        () if is_prompt => (r#""messages":["#, &[], &[]),
        () => (r#""content":["#, &[], &[]),
    };
    if cfg!(feature = "rates")
        && is_error
        && let Some(wait) = records.find::<D>(Block::RETRY_AFTER)
    {
        let values = [result.as_bytes(), wait, open.as_bytes()];
        out.format(r#"%"_meta":{"agentgatt/retryAfterMs":%},%"#, &values)?;
    } else {
        out.pair(result.as_bytes(), open.as_bytes())?;
    }
    let mut structure = None;
    let mut first = true;
    while let Some(item) = next::<D>(&mut records, &mut uri, mime_type) {
        if !core::mem::take(&mut first) {
            out.lit(",")?;
        }
        if is_resource {
            item.write_resource(out)?;
            continue;
        }
        if is_prompt {
            let role = if item.is_assistant {
                "assistant"
            } else {
                "user"
            };
            out.format(r#"{"role":"%","content":"#, &[role.as_bytes()])?;
        }
        item.write_block(out)?;
        if is_prompt {
            out.lit("}")?;
        } else if item.block == Block::STRUCTURE {
            structure = Some(item.data);
        }
    }
    if is_resource || is_prompt {
        return out.lit("]}}");
    }
    if let Some(structure) = structure {
        out.pair(br#"],"isError":false,"structuredContent":"#, structure)?;
        return out.lit("}}");
    }
    out.lit(if is_error {
        r#"],"isError":true}}"#
    } else {
        r#"],"isError":false}}"#
    })
}

/// Writes the members of the result of `completion/complete`.
pub fn completions<D: Device>(out: &mut Writer, mut records: Records, more: bool) -> Flow {
    out.lit(r#""completion":{"values":["#)?;
    let mut template = r#""$""#;
    while let Some((_, value)) = records.next::<D>() {
        out.format(template, &[value])?;
        template = r#","$""#;
    }
    out.lit(if more {
        r#"],"hasMore":true}"#
    } else {
        r#"],"hasMore":false}"#
    })
}
