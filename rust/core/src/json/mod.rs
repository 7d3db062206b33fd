//! JSON without allocation or recursion.

pub mod base64;
pub mod float;
pub mod items;
pub mod number;
pub mod path;
pub mod scan;
pub mod string;
pub mod write;
