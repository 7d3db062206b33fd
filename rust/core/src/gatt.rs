//! The identifiers of the GATT service.

/// The primary service.
pub const SERVICE: u128 = 0xE2C56DB5_DFFB_48D2_B060_D0F5A71096E0;
/// Read before pairing: the protocol, the device's name and its limits.
pub const META: u128 = SERVICE + 1;
/// Written by the host.
pub const REQUEST: u128 = SERVICE + 2;
/// Notified or indicated by the device.
pub const RESPONSE: u128 = SERVICE + 3;

/// The longest attribute value, and so the longest fragment, whatever the MTU.
pub const MAX_FRAGMENT: usize = 512;
