//! A pending call's questions to the client, in the form of either era.

use crate::device::Device;
use crate::json::number;
use crate::json::write::{Flow, Writer};
use crate::reply::{Block, Records};

/// Writes the next question's `method` and `params`.
fn write_next<D: Device>(out: &mut Writer, records: &mut Records) -> Flow {
    let (Some((_, text)), Some((kind, json))) = (records.next::<D>(), records.next::<D>()) else {
        return Ok(());
    };
    let (template, json) = match kind {
        Block::ELICIT => (
            r#""method":"elicitation/create","params":{"message":"$","requestedSchema":%}"#,
            json,
        ),
        // The author's other parameters go on from just after their own opening brace.
        Block::SAMPLE => (
            r#""method":"sampling/createMessage","params":{"messages":[{"role":"user","content":{"type":"text","text":"$"}}],%"#,
            json.get(1..).unwrap_or_default(),
        ),
        _ => (r#""method":"roots/list","params":{}"#, json),
    };
    out.format(template, &[text, json])
}

/// The key of the next question.
fn next_key<'a, D: Device>(records: &mut Records<'a>) -> Option<&'a [u8]> {
    loop {
        if let (Block::KEY, key) = records.next::<D>()? {
            return Some(key);
        }
    }
}

/// Before 2026: the first question, as a request whose `id` is the number and the key.
pub fn as_request<D: Device>(out: &mut Writer, number: u32, mut records: Records) -> Flow {
    let key = next_key::<D>(&mut records).unwrap_or_default();
    out.format(
        r#"{"jsonrpc":"2.0","id":"%:%","#,
        &[number::format(number, &mut Default::default()), key],
    )?;
    write_next::<D>(out, &mut records)?;
    out.lit("}")
}

/// In 2026: the rest of an input-required response, with every question.
pub fn as_result<D: Device>(out: &mut Writer, number: u32, mut records: Records) -> Flow {
    out.lit(r#","result":{"resultType":"input_required","requestState":""#)?;
    out.unsigned(number)?;
    let mut template = r#"","inputRequests":{"%":{"#;
    while let Some(key) = next_key::<D>(&mut records) {
        out.format(template, &[key])?;
        write_next::<D>(out, &mut records)?;
        template = r#"},"%":{"#;
    }
    out.lit("}}}}")
}
