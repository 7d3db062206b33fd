//! Answers of several blocks, with images, audio and embedded resources.

use core::ffi::{c_char, c_void};

use agentgatt_core::call::Content;
use agentgatt_core::reply::Block;

use crate::call::{loan, open, string};
use crate::server::{EINVAL, errno};
use crate::{agentgatt_call, agentgatt_hook, agentgatt_status};

/// A block of text.
pub const AGENTGATT_TEXT: u8 = 0;
/// An image. It needs `mime_type`.
pub const AGENTGATT_IMAGE: u8 = 1;
/// A sound. It needs `mime_type`.
pub const AGENTGATT_AUDIO: u8 = 2;
/// An embedded resource of text. It needs `uri`.
pub const AGENTGATT_RESOURCE: u8 = 3;
/// An embedded resource of bytes. It needs `uri`.
pub const AGENTGATT_BLOB: u8 = 4;
/// A link to the resource at `uri`. Its text is the resource's name.
pub const AGENTGATT_LINK: u8 = 5;

/// One block of an answer. In a resource's own answer, `uri` and `mime_type` may be left out.
#[repr(C)]
pub struct agentgatt_block {
    /// `AGENTGATT_TEXT`, `_IMAGE`, `_AUDIO`, `_RESOURCE`, `_BLOB` or `_LINK`.
    pub r#type: u8,
    /// In a prompt: the message is the assistant's, not the user's.
    pub assistant: bool,
    /// The content is not copied, and stays unchanged until `release`.
    pub lent: bool,
    pub uri: *const c_char,
    pub mime_type: *const c_char,
    /// The content as a string, or NULL if it is `data`.
    pub text: *const c_char,
    /// The content as bytes. Binary ones become base64 as they are sent.
    pub data: *const c_void,
    pub size: usize,
    /// May be NULL. It runs exactly once, when the content is no longer needed.
    pub release: agentgatt_hook,
    pub context: *mut c_void,
}

/// Adds a block to the answer.
///
/// Returns 0; `-EINVAL` if it lacks what its type needs; or `-EMSGSIZE`, after which the client
/// gets an error unless `agentgatt_text` or `agentgatt_fail` replaces the whole answer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentgatt_add(
    call: *mut agentgatt_call,
    block: *const agentgatt_block,
) -> agentgatt_status {
    let block = unsafe { &*block };
    let mut data = loan(block.data, block.size, block.release, block.context);
    if !block.text.is_null() {
        (data.address, data.len) = (
            block.text.expose_provenance(),
            unsafe { string(block.text) }.len(),
        );
    }
    const BLOCKS: [Block; 6] = [
        Block::TEXT,
        Block::IMAGE,
        Block::AUDIO,
        Block::RESOURCE,
        Block::BLOB,
        Block::LINK,
    ];
    let Some(&kind) = BLOCKS.get(usize::from(block.r#type)) else {
        data.release::<crate::agentgatt_config>();
        return -EINVAL;
    };
    let (uri, mime_type) = unsafe { (string(block.uri), string(block.mime_type)) };
    let content = Content {
        block: kind,
        uri,
        mime_type,
        is_assistant: block.assistant,
        data,
        is_lent: block.lent,
    };
    errno(unsafe { open(call) }.add(&content))
}
