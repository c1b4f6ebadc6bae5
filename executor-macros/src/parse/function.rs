//! A function, and which form of the attribute it takes.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::{Parse, ParseStream, Parser};
use syn::{
    Attribute, Error, Path, Result, ReturnType, Signature, Token, Type, Visibility, parenthesized,
    parse_quote_spanned,
};

use crate::types;

#[derive(Clone)]
pub(crate) struct Function {
    pub(crate) attrs: Vec<Attribute>,
    pub(crate) vis: Visibility,
    pub(crate) sig: Signature,
    pub(crate) block: Group,
}

/// How callers receive the result.
pub(crate) enum Form {
    /// A plain `fn`: through a `TaskHandle`.
    Handle,
    /// An `async fn`: as written.
    Async,
    /// What `#[async_trait]` makes of an `async fn`: a plain `fn` around one boxed async block.
    Boxed { pin: Path, block: Group },
}

impl Form {
    pub(crate) fn is_async(&self) -> bool {
        !matches!(self, Self::Handle)
    }
}

impl Function {
    /// The form, and the type that the body evaluates to.
    pub(crate) fn form(&self) -> (Form, Type) {
        let declared = match &self.sig.output {
            ReturnType::Type(_, ty) => (**ty).clone(),
            ReturnType::Default => parse_quote_spanned!(self.sig.ident.span()=> ()),
        };
        if self.sig.asyncness.is_some() {
            (Form::Async, declared)
        } else if let Some(output) = types::boxed_future_output(&declared)
            && let Ok(boxed) = boxed_block.parse2(self.block.stream())
        {
            (boxed, output.clone())
        } else {
            (Form::Handle, declared)
        }
    }
}

/// Whether a parameter's attribute is `#[state]`.
pub(crate) fn is_state(attribute: &Attribute) -> bool {
    attribute.path().is_ident("state")
}

/// Reads `Box::pin(async move { .. })`.
fn boxed_block(input: ParseStream) -> Result<Form> {
    let pin = input.call(Path::parse_mod_style)?;
    let mut names = pin.segments.iter().rev().map(|segment| &segment.ident);
    if !["pin", "Box"]
        .iter()
        .all(|expected| names.next().is_some_and(|name| name == expected))
    {
        return Err(Error::new_spanned(&pin, "expected `Box::pin`"));
    }
    drop(names);
    let argument;
    parenthesized!(argument in input);
    argument.parse::<Token![async]>()?;
    argument.parse::<Option<Token![move]>>()?;
    Ok(Form::Boxed {
        pin,
        block: argument.call(raw_block)?,
    })
}

/// Takes a block without looking inside it.
pub(super) fn raw_block(input: ParseStream) -> Result<Group> {
    match input.parse()? {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => Ok(group),
        TokenTree::Group(fragment) if fragment.delimiter() == Delimiter::None => {
            raw_block.parse2(fragment.stream())
        }
        other => Err(Error::new(other.span(), "expected `{`")),
    }
}

impl Parse for Function {
    fn parse(input: ParseStream) -> Result<Self> {
        let attrs = input.call(Attribute::parse_outer)?;
        let vis = input.parse()?;
        let sig = input.parse()?;
        if let Some(semicolon) = input.parse::<Option<Token![;]>>()? {
            return Err(Error::new(
                semicolon.span,
                "there is no body here to offload: put `#[offload]` on each implementation",
            ));
        }
        Ok(Self {
            attrs,
            vis,
            sig,
            block: input.call(raw_block)?,
        })
    }
}

impl ToTokens for Function {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        for attribute in &self.attrs {
            attribute.to_tokens(tokens);
        }
        self.vis.to_tokens(tokens);
        self.sig.to_tokens(tokens);
        self.block.to_tokens(tokens);
    }
}
