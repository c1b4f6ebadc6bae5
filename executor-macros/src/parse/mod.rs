//! Step one: tokens to options and items. Bodies stay raw tokens, so a half-typed one still expands.

mod function;
mod item;
mod options;

pub(crate) use function::{Form, Function, is_state};
pub(crate) use item::{ImplBlock, Item, Member};
pub(crate) use options::{Attribute, OnDrop, Options, Report, crate_path, default_crate_path};

/// Whether the attribute's path ends in `name`, as both `name` and `some_crate::name` do.
pub(crate) fn is_named(attribute: &syn::Attribute, name: &str) -> bool {
    attribute
        .path()
        .segments
        .last()
        .is_some_and(|segment| segment.ident == name)
}
