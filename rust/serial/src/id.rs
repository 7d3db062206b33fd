//! The ids by which a lost request or reply is found out.

/// Enough of a message's start for [`read`].
pub const HEAD: usize = 48;

/// A message's id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Id {
    /// It asks for a reply.
    Request(u64),
    /// It is one.
    Reply(u64),
}

/// The id of a message that begins as the bridge's and the device's do. Others are not followed.
pub fn read(message: &[u8]) -> Option<Id> {
    let mut rest = message.strip_prefix(br#"{"jsonrpc":"2.0","id":"#)?;
    let mut id = 0_u64;
    while let [digit @ b'0'..=b'9', after @ ..] = rest {
        id = id.wrapping_mul(10).wrapping_add((digit - b'0').into());
        rest = after;
    }
    match rest {
        [b',', b'"', b'm', ..] => Some(Id::Request(id)),
        [b',', b'"', b'r' | b'e', ..] => Some(Id::Reply(id)),
        _ => None,
    }
}

/// An id as a status lists it.
pub fn short(id: u64) -> [u8; 2] {
    (id as u16).to_le_bytes()
}
