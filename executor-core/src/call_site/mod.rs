//! What the attribute's expansion calls. None of this is public API.

mod argument;
mod probe;
mod report;
mod site;
mod submit;

pub use argument::*;
pub use probe::*;
pub use report::*;
pub use site::*;
pub use submit::*;
