use std::mem::offset_of;

use agentgatt_ffi as rust;

#[allow(dead_code, non_camel_case_types)]
mod c {
    include!(concat!(env!("OUT_DIR"), "/c.rs"));
}

/// Compares size, alignment and the offsets of some members. `c_name = rust_name` if they differ.
macro_rules! same_layout {
    ($name:ident: $($c:ident $(= $rust:ident)?),*) => {
        assert_eq!(size_of::<c::$name>(), size_of::<rust::$name>(), stringify!($name));
        assert_eq!(align_of::<c::$name>(), align_of::<rust::$name>(), stringify!($name));
        $(assert_eq!(offset_of!(c::$name, $c), same_layout!(@offset $name, $($rust,)? $c), stringify!($c));)*
    };
    (@offset $name:ident, $member:ident $(, $other:ident)?) => {
        offset_of!(rust::$name, $member)
    };
}

#[test]
fn definitions_are_laid_out_alike() {
    same_layout!(agentgatt_str: data, size);
    same_layout!(agentgatt_bytes: data, size);
    same_layout!(agentgatt_cell: opaque);
    same_layout!(agentgatt_any_rules: natural, whole, real);
    same_layout!(agentgatt_field: name, description, rules, offset, presence_offset, capacity, type_ = r#type);
    same_layout!(agentgatt_block: type_ = r#type, assistant, lent, uri, text, data, size, release, context);
    same_layout!(agentgatt_schema: fields, count, text);
    same_layout!(agentgatt_def: key, description, run, arguments, cell, name, mime_type, kind, effect);
    same_layout!(agentgatt_def: idempotent, async_ = r#async, blocking, hidden, timeout_ms, cancel, resume, complete, result, title, group);
    assert_eq!(
        offset_of!(c::agentgatt_rules_f32, optional),
        offset_of!(rust::agentgatt_rules<u32>, optional)
    );
}

#[test]
fn the_ports_structures_are_laid_out_alike() {
    same_layout!(agentgatt_limits: links, max_message, window, reply_size, pending, stall_timeout_ms);
    same_layout!(agentgatt_errnos: again, canceled, msgsize, nobufs, stale);
    same_layout!(agentgatt_config: name, defs, memory, limits, errnos, send, drop, wake, authorize, defer);
    same_layout!(agentgatt_counters: requests, links_dropped);
    same_layout!(agentgatt_link_status: link, pending);
    same_layout!(agentgatt_pending_status: request, def, cancelled, total);
}
