//! Telling clients that something has changed. Each function may be called from any thread or
//! interrupt, and returns 0.

use crate::server::with_hub;

/// Tells each link that has subscribed to `uri` to read it again. While a link is slow, its
/// updates of one URI merge into one.
#[cfg(feature = "subscriptions")]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentgatt_resource_updated(uri: *const core::ffi::c_char) -> i32 {
    with_hub(|hub| {
        hub.resource_updated(unsafe { crate::call::string(uri) });
        Ok(())
    })
}

/// Offers or withdraws a definition, such as `AGENTGATT_DEF(handler)`. A withdrawn one is not
/// listed and cannot be called; its pending calls go on.
#[cfg(feature = "dynamic")]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentgatt_offer(def: *const crate::agentgatt_def, offered: bool) -> i32 {
    with_hub(|hub| {
        hub.offer(unsafe { &*def }, offered);
        Ok(())
    })
}
