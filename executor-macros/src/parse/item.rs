//! What the attribute stands on: a function or an `impl` block.

use proc_macro2::{Span, TokenStream, TokenTree};
use syn::parse::discouraged::Speculative;
use syn::parse::{Parse, ParseStream, Parser};
use syn::{Attribute, Error, ImplItem, ItemImpl, Result, Token, Visibility};

use super::Function;
use super::function::raw_block;

pub(crate) enum Item {
    Function(Box<Function>),
    Impl(Box<ImplBlock>),
}

pub(crate) struct ImplBlock {
    /// The block without its members.
    pub(crate) shell: ItemImpl,
    pub(crate) members: Vec<Member>,
}

pub(crate) enum Member {
    Function(Box<Function>),
    Other(Box<ImplItem>),
}

impl Parse for Item {
    fn parse(input: ParseStream) -> Result<Self> {
        let ahead = input.fork();
        ahead.call(Attribute::parse_outer)?;
        ahead.parse::<Visibility>()?;
        let keyword = ahead.span();
        ahead.parse::<Option<Token![const]>>()?;
        ahead.parse::<Option<Token![async]>>()?;
        ahead.parse::<Option<Token![unsafe]>>()?;
        ahead.parse::<Option<syn::Abi>>()?;
        if ahead.peek(Token![fn]) {
            input.parse().map(Self::Function)
        } else if ahead.peek(Token![impl]) {
            input.parse().map(Self::Impl)
        } else {
            Err(not_a_function(keyword))
        }
    }
}

fn not_a_function(keyword: Span) -> Error {
    Error::new(
        keyword,
        "`#[offload]` goes on a function or on an `impl` block",
    )
}

impl Parse for ImplBlock {
    fn parse(input: ParseStream) -> Result<Self> {
        let mut header = TokenStream::new();
        let block = loop {
            let ahead = input.fork();
            match ahead.call(raw_block) {
                Ok(block) if ahead.is_empty() => {
                    input.advance_to(&ahead);
                    break block;
                }
                _ => header.extend([input.parse::<TokenTree>()?]),
            }
        };
        header.extend(quote::quote_spanned!(block.span()=> {}));
        let mut shell: ItemImpl = syn::parse2(header)?;

        let mut members = Vec::new();
        let read_members = |input: ParseStream| {
            shell.attrs.extend(input.call(Attribute::parse_inner)?);
            while !input.is_empty() {
                members.push(input.parse()?);
            }
            Ok(())
        };
        read_members.parse2(block.stream())?;
        Ok(Self { shell, members })
    }
}

impl Parse for Member {
    fn parse(input: ParseStream) -> Result<Self> {
        let ahead = input.fork();
        let Ok(function) = ahead.parse() else {
            return input.parse().map(Self::Other);
        };
        input.advance_to(&ahead);
        Ok(Self::Function(function))
    }
}
