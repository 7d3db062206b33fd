//! Keys, the tokens that they mint, and what a token allows.

mod grant;
mod key;
pub mod scope;
pub mod secret;

pub use self::{
    grant::Grant,
    key::{Claims, Key, Refusal},
};
