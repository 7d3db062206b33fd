//! Fuzz targets. Each `run` turns bytes into an input, gives that to the product through a public
//! entry, and panics if the product and a model disagree. It returns how much got through, as calls
//! that ran or as messages or rows that were read, so that a test can tell that it reaches both sides.
//!
//! The models share no code with the product.

mod input;
mod numbers;
mod text;
mod tree;
mod wire;

/// The device, behind its C ABI.
pub mod device {
    pub mod arguments;
    pub mod calls;
    pub mod frames;
    pub mod json;
    mod outcome;
    pub mod serial;
}

/// What the bridge reads.
#[cfg(feature = "bridge")]
pub mod bridge {
    pub mod capture;
    pub mod frames;
    pub mod serial;
}
