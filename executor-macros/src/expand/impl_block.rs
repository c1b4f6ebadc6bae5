//! The attribute on an `impl` block hands itself down to each function, which then expands alone.
//! So `#[cfg]` and `#[async_trait]` work on either side of it.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{Error, ImplItem, Meta, parse_quote};

use super::with_error;
use crate::parse::{Attribute, Function, ImplBlock, Member, is_named};
use crate::types;

pub(crate) fn impl_block(attribute: &Attribute, block: ImplBlock) -> TokenStream {
    let ImplBlock { mut shell, members } = block;
    let owner = types::last_segment(&shell.self_ty).map(|segment| segment.ident.clone());
    let name = owner
        .as_ref()
        .map(|owner| owner.unraw().to_string())
        .unwrap_or_default();
    let krate = attribute.options.krate();

    let mistake = attribute.mistake.clone().or_else(|| {
        let message = "`skip` is for one function of the block: remove this attribute instead";
        attribute.options.skip.map(|span| Error::new(span, message))
    });
    let options = if mistake.is_none() {
        attribute.tokens.clone()
    } else {
        quote!(crate = #krate)
    };
    let handed_down = quote!(__impl(#name #options));

    for member in members {
        shell.items.push(match member {
            Member::Other(item) => *item,
            Member::Function(mut function) => {
                if !extend_own_attribute(&mut function, &handed_down)
                    && !is_constructor(&function, owner.as_ref())
                {
                    function
                        .attrs
                        .push(parse_quote!(#[#krate::offload(#handed_down)]));
                }
                ImplItem::Verbatim(function.into_token_stream())
            }
        });
    }
    match mistake {
        Some(error) => with_error(&error, shell.into_token_stream()),
        None => shell.into_token_stream(),
    }
}

/// Adds the block's options to the function's own attribute, or obeys its `skip`.
/// Returns whether there is such an attribute.
fn extend_own_attribute(function: &mut Function, handed_down: &TokenStream) -> bool {
    let Some(index) = function
        .attrs
        .iter()
        .position(|other| is_named(other, "offload"))
    else {
        return false;
    };
    let meta = &mut function.attrs[index].meta;
    match meta {
        Meta::Path(path) => *meta = parse_quote!(#path(#handed_down)),
        Meta::List(list)
            if list
                .parse_args::<Ident>()
                .is_ok_and(|option| option == "skip") =>
        {
            function.attrs.remove(index);
        }
        Meta::List(list) => {
            let own = &list.tokens;
            list.tokens = quote!(#handed_down, #own);
        }
        // The compiler refuses `#[offload = ..]`.
        Meta::NameValue(_) => {}
    }
    true
}

/// A constructor takes no `self`, and its result names the type.
///
/// An async one does not count: its signature would not show that it had been left on the caller.
fn is_constructor(function: &Function, owner: Option<&Ident>) -> bool {
    let (form, output) = function.form();
    !form.is_async()
        && function.sig.receiver().is_none()
        && types::mentions(&output, |name| name == "Self" || Some(name) == owner)
}
