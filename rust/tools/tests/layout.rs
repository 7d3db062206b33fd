//! The crate's copy of the C structures is the library's.

use std::mem::offset_of;

use agentgatt_ffi as c;
use agentgatt_tools::abi::{Bytes, Cell, Definition, Effect, Rate, Schema};

macro_rules! same {
    ($ours:ty, $theirs:ty: $($field:ident)*) => {
        assert_eq!(std::alloc::Layout::new::<$ours>(), std::alloc::Layout::new::<$theirs>());
        $(assert_eq!(offset_of!($ours, $field), offset_of!($theirs, $field), stringify!($field));)*
    };
}

#[test]
fn each_structure_has_the_layout_of_its_original() {
    same!(Bytes, c::agentgatt_bytes: data size);
    same!(Bytes, c::agentgatt_str: data size);
    same!(Cell, c::agentgatt_cell:);
    same!(Schema, c::agentgatt_schema: fields count text);
    same!(Definition, c::agentgatt_def: key description run arguments cell name mime_type kind
        effect idempotent r#async blocking hidden timeout_ms cancel resume complete result title
        group scope rate preview);
    same!(Rate, c::agentgatt_rate: calls ms history);
    assert_eq!(
        [Effect::Reads, Effect::Acts, Effect::Destroys].map(|effect| effect as u8),
        [c::AGENTGATT_READS, c::AGENTGATT_ACTS, c::AGENTGATT_DESTROYS]
    );
}
