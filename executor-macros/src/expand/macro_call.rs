//! The macros in which `self` is more than a value: text in a format string, or a field's name.

use proc_macro2::{Delimiter, Ident, TokenStream, TokenTree};
use quote::quote;
use syn::LitStr;

use super::group;
use super::receiver::{is_punct, is_word, rename_all, renamed};

/// How a macro reads its arguments.
#[derive(Clone, Copy)]
pub(super) enum Kind {
    /// As text, like `stringify!`.
    Text,
    /// After this many values, its first string is a format string.
    Format { values: usize },
    /// As `tracing`'s fields, then a format string.
    Event,
    /// As `tracing`'s fields.
    Span,
}

impl Kind {
    /// The kind of the macro call whose arguments follow `before`. `None` for anything else, and
    /// for a macro that takes only values.
    pub(super) fn after(before: &[TokenTree]) -> Option<Self> {
        let [path @ .., TokenTree::Ident(name), bang] = before else {
            return None;
        };
        // A keyword before `!` is a negation, as in `if !(..)`.
        if !is_punct(bang, '!') || syn::parse2::<Ident>(quote!(#name)).is_err() {
            return None;
        }
        let maybe_tracing = match path {
            [.., krate, a, b] if is_punct(a, ':') && is_punct(b, ':') => {
                !is_word(krate, "log") && !is_word(krate, "slog")
            }
            _ => true,
        };
        Some(match name.to_string().as_str() {
            "stringify" => Self::Text,
            "concat" | "dbg" | "json" | "matches" | "vec" => return None,
            "assert" | "debug_assert" | "ensure" => Self::Format { values: 1 },
            "assert_eq" | "assert_ne" | "debug_assert_eq" | "debug_assert_ne" => {
                Self::Format { values: 2 }
            }
            "event" | "trace" | "debug" | "info" | "warn" | "error" if maybe_tracing => Self::Event,
            "span" | "trace_span" | "debug_span" | "info_span" | "warn_span" | "error_span" => {
                Self::Span
            }
            _ => Self::Format { values: 0 },
        })
    }

    /// Renames the receiver in the macro's arguments. `None` leaves them as they are.
    pub(super) fn rename(self, tokens: &[TokenTree]) -> Option<TokenStream> {
        let format = match self {
            Self::Text => return None,
            Self::Format { values } => format_string(tokens, values),
            Self::Event => format_string(tokens, 0),
            Self::Span => None,
        };
        let fields_end = match self {
            Self::Event | Self::Span => format.as_ref().map_or(tokens.len(), |(start, _)| *start),
            Self::Text | Self::Format { .. } => 0,
        };
        let (fields, rest) = tokens.split_at(fields_end);
        let mut result = rename_fields(fields);
        result.extend(rename_all(rest));

        // The string stays as written, and `self` becomes a named argument.
        if let Some((_, text)) = format
            && captures_self(&text.value())
        {
            let this = Ident::new("self", text.span());
            let value = renamed(&this);
            let comma = rest
                .last()
                .filter(|last| !is_punct(last, ','))
                .map(|_| quote!(,));
            result.extend(quote!(#comma #this = #value));
        }
        Some(result)
    }
}

/// Each argument, with the comma after it.
fn arguments(tokens: &[TokenTree]) -> impl Iterator<Item = &[TokenTree]> {
    tokens.split_inclusive(|token| is_punct(token, ','))
}

fn without_comma(argument: &[TokenTree]) -> (&[TokenTree], Option<&TokenTree>) {
    match argument {
        [value @ .., comma] if is_punct(comma, ',') => (value, Some(comma)),
        _ => (argument, None),
    }
}

/// The first argument after `values` others that is a string literal, and the index of its token.
fn format_string(tokens: &[TokenTree], values: usize) -> Option<(usize, LitStr)> {
    let mut start = 0;
    for (position, argument) in arguments(tokens).enumerate() {
        if position >= values
            && let ([literal], _) = without_comma(argument)
            && let Ok(text) = syn::parse2(literal.clone().into())
        {
            return Some((start, text));
        }
        start += argument.len();
    }
    None
}

/// Whether the format string holds `{self}` or `{self:..}`.
fn captures_self(format: &str) -> bool {
    let format = format.replace("{{", "");
    format
        .split("{self")
        .skip(1)
        .any(|rest| rest.trim_start().starts_with([':', '}']))
}

/// Whether the tokens start with `=`, and not with `==`.
fn is_assignment(tokens: &[TokenTree]) -> bool {
    matches!(tokens, [first, second, ..] if is_punct(first, '=') && !is_punct(second, '='))
}

/// Renames in the values of fields, and keeps their names: `?self.id` becomes `self.id = ?__this.id`.
fn rename_fields(fields: &[TokenTree]) -> TokenStream {
    arguments(fields).map(rename_field).collect()
}

fn rename_field(argument: &[TokenTree]) -> TokenStream {
    let (field, comma) = without_comma(argument);
    if let [TokenTree::Group(braces)] = field
        && braces.delimiter() == Delimiter::Brace
    {
        let fields = rename_fields(&braces.stream().into_iter().collect::<Vec<_>>());
        let braces = group(Delimiter::Brace, braces.span(), fields);
        return quote!(#braces #comma);
    }
    let has_sigil = field
        .first()
        .is_some_and(|first| is_punct(first, '?') || is_punct(first, '%'));
    let (sigil, unmarked) = field.split_at(usize::from(has_sigil));
    match split_field_name(unmarked) {
        (name @ [_, ..], []) => {
            let value = rename_all(name);
            quote!(#(#name)* = #(#sigil)* #value #comma)
        }
        (name @ [_, ..], assignment) if is_assignment(assignment) => {
            let assignment = rename_all(assignment);
            quote!(#(#name)* #assignment #comma)
        }
        _ => rename_all(argument),
    }
}

/// Splits `self` or `self.a.b` off the front. The name is empty if the tokens start otherwise.
fn split_field_name(tokens: &[TokenTree]) -> (&[TokenTree], &[TokenTree]) {
    let [this, rest @ ..] = tokens else {
        return (&[], tokens);
    };
    let is_member =
        |pair: &&[TokenTree]| matches!(pair, [dot, TokenTree::Ident(_)] if is_punct(dot, '.'));
    let members = rest.chunks(2).take_while(is_member).count();
    tokens.split_at(if is_word(this, "self") {
        1 + 2 * members
    } else {
        0
    })
}
