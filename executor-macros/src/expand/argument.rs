//! The statements that pack each argument on the caller and unpack it on the worker.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Attribute, Pat, PatIdent, TypeReference};

use super::receiver;
use crate::check::{Argument, Copied, Passing};

#[derive(Default)]
pub(super) struct Crossing {
    /// What the signature calls each argument. The body cannot see these names.
    pub(super) names: Vec<Ident>,
    pub(super) on_caller: TokenStream,
    /// Binds the arguments in their order, so that they drop as a plain function's do.
    pub(super) on_worker: TokenStream,
    /// Whether the body must reach its receiver by another name than `self`.
    pub(super) renames_self: bool,
}

impl Crossing {
    pub(super) fn of(arguments: &[Argument]) -> Self {
        let mut crossing = Self::default();
        for argument in arguments {
            let name = crossing.name(argument);
            match &argument.pattern {
                Some(pattern) => crossing.parameter(argument, pattern, &name),
                None => crossing.receiver(argument, &name),
            }
            crossing.names.push(name);
        }
        crossing
    }

    /// Keeps the user's name where there is one, because rustdoc and editors show it.
    fn name(&self, argument: &Argument) -> Ident {
        let Some(pattern) = &argument.pattern else {
            return argument
                .name()
                .cloned()
                .unwrap_or_else(|| format_ident!("self"));
        };
        let mut name = match argument.name() {
            Some(name) if !self.names.contains(name) && !is_unit_struct(name) => name.clone(),
            _ => format_ident!("__arg{}", self.names.len()),
        };
        name.set_span(Span::mixed_site().located_at(pattern.span()));
        name
    }

    fn receiver(&mut self, argument: &Argument, this: &Ident) {
        let Passing::Copied(copied) = argument.passing else {
            // A closure takes only the fields that it uses, and the rest would drop on the caller.
            return self.on_worker.extend(quote!(let _ = &#this;));
        };
        let at = Span::mixed_site().located_at(this.span());
        let name = Ident::new("__receiver", at);
        let (copy, renamed) = (copy(copied, at), receiver::renamed(this));
        self.on_caller
            .extend(quote_spanned!(at=> let #name = #this; let #name = #copy(#name);));
        self.on_worker
            .extend(quote_spanned!(at=> let #name = #name; let #renamed = &*#name;));
        self.renames_self = true;
    }

    /// All of a parameter's statements share one span. If its type cannot cross, the compiler then
    /// merges its complaints into one, on the parameter.
    fn parameter(&mut self, argument: &Argument, pattern: &Pat, name: &Ident) {
        let (at, attrs, cfgs) = (name.span(), &argument.attrs, cfgs(&argument.attrs));
        let bind = quote!(#(#attrs)* let #pattern);
        let (pack, unpack) = match &argument.passing {
            Passing::Moved => {
                let value = quote_spanned!(at=> __offload::unpack(#name));
                let unpack = match pattern {
                    Pat::Ident(PatIdent {
                        by_ref: None,
                        subpat: None,
                        ..
                    }) => quote!(#bind = #value;),
                    // What the pattern leaves unbound must live as long as the body.
                    _ => quote!(#cfgs let mut #name = #value; #bind = #name;),
                };
                (quote_spanned!(at=> __offload::pack(#name)), unpack)
            }
            Passing::Copied(copied) => {
                let copy = copy(*copied, at);
                let (pack, borrow) = if copied.optional {
                    (
                        quote_spanned!(at=> ::core::option::Option::map(#name, #copy)),
                        quote_spanned!(at=> #name.as_deref()),
                    )
                } else {
                    (
                        quote_spanned!(at=> #copy(#name)),
                        quote_spanned!(at=> &*#name),
                    )
                };
                (pack, quote!(#cfgs let #name = #name; #bind = #borrow;))
            }
            Passing::State(reference) => {
                return self
                    .on_worker
                    .extend(borrow_state(attrs, pattern, reference));
            }
        };
        self.on_caller.extend(quote!(#cfgs let #name = #pack;));
        self.on_worker.extend(unpack);
    }
}

/// As in `Marker: Marker`, which binds nothing.
fn is_unit_struct(name: &Ident) -> bool {
    name.to_string().starts_with(char::is_uppercase)
}

fn copy(copied: Copied, at: Span) -> TokenStream {
    if copied.vouched {
        quote_spanned!(at=> __offload::clone)
    } else {
        quote_spanned!(at=> __offload::copy)
    }
}

/// Binds a `#[state]` parameter.
fn borrow_state(attrs: &[Attribute], pattern: &Pat, ty: &TypeReference) -> TokenStream {
    let TypeReference {
        mutability, elem, ..
    } = ty;
    let cfgs = cfgs(attrs);
    quote_spanned! {Span::mixed_site()=>
        #cfgs let #mutability __state = __offload::worker_state::<#elem>();
        #(#attrs)* let #pattern = &#mutability *__state;
    }
}

/// A parameter's `#[cfg]`s go wherever it is named. Its other attributes go with its pattern.
pub(super) fn cfgs(attrs: &[Attribute]) -> TokenStream {
    let cfgs = attrs.iter().filter(|attribute| is_cfg(attribute));
    quote!(#(#cfgs)*)
}

pub(super) fn is_cfg(attribute: &Attribute) -> bool {
    attribute.path().is_ident("cfg")
}
