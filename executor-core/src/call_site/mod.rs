//! What the attribute's expansion calls. None of this is public API.

mod site;

pub use site::*;
