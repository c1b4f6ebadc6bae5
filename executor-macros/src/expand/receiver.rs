//! Renames `self` in a body whose receiver is a copy, because only a parameter can bind `self`.
//!
//! This works on tokens, so it reaches into macro calls and survives syntax errors. A `self` that
//! it missed would be a borrow in a `'static` task, which the compiler refuses.

use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};
use syn::Expr;

use super::{group, macro_call};

/// The new name, with the same hygiene and location.
pub(super) fn renamed(this: &Ident) -> Ident {
    Ident::new("__this", this.span())
}

pub(super) fn rename_in(block: &Group) -> Group {
    rename_group(block, None).unwrap_or_else(|| block.clone())
}

/// Renames in a run of tokens.
pub(super) fn rename_all(tokens: &[TokenTree]) -> TokenStream {
    rename(tokens).unwrap_or_else(|| tokens.iter().cloned().collect())
}

/// Returns `None` if nothing changes, so that such a group reaches the compiler untouched.
fn rename_group(original: &Group, call: Option<macro_call::Kind>) -> Option<Group> {
    let content = original.stream();
    if !content.to_string().contains("self") {
        return None;
    }
    let tokens = keep_precedence(content.into_iter().collect());
    let content = match call {
        Some(kind) => kind.rename(&tokens)?,
        None => rename(&tokens)?,
    };
    Some(group(original.delimiter(), original.span(), content))
}

fn rename(tokens: &[TokenTree]) -> Option<TokenStream> {
    let mut result = tokens.to_vec();
    let mut changed = false;
    let mut index = 0;
    while let (before, [token, after @ ..]) = tokens.split_at(index) {
        let replacement = match token {
            TokenTree::Ident(this) if this == "self" && is_value(before, after) => {
                Some(renamed(this).into())
            }
            TokenTree::Group(inner) if !is_declaration(before) => {
                rename_group(inner, macro_call::Kind::after(before)).map(TokenTree::from)
            }
            _ => None,
        };
        if let Some(replacement) = replacement {
            result[index] = replacement;
            changed = true;
        }
        index += 1 + rest_of_item(token, after);
    }
    changed.then(|| result.into_iter().collect())
}

/// Whether the group after these tokens is an attribute's or a visibility's, as in `#[skip(self)]`.
fn is_declaration(before: &[TokenTree]) -> bool {
    before
        .last()
        .is_some_and(|token| is_punct(token, '#') || is_word(token, "pub"))
}

/// Whether a `self` between these tokens is the receiver, unlike `self::f` and `$self`.
fn is_value(before: &[TokenTree], after: &[TokenTree]) -> bool {
    let starts_path = matches!(after, [a, b, ..] if is_punct(a, ':') && is_punct(b, ':'));
    !starts_path && !before.last().is_some_and(|token| is_punct(token, '$'))
}

/// How many tokens after `keyword` belong to a nested `fn` or `use`, where `self` means another thing.
fn rest_of_item(keyword: &TokenTree, after: &[TokenTree]) -> usize {
    let is_end: fn(&TokenTree) -> bool = match after.first() {
        Some(next) if is_word(keyword, "fn") && !is_group(next, Delimiter::Parenthesis) => {
            |token| is_punct(token, ';') || is_group(token, Delimiter::Brace)
        }
        Some(next) if is_word(keyword, "use") && !is_punct(next, '<') => {
            |token| is_punct(token, ';')
        }
        _ => return 0,
    };
    after.iter().position(is_end).map_or(0, |end| end + 1)
}

/// The compiler forgets the invisible group around a `macro_rules!` fragment once a macro has
/// rebuilt the tokens beside it: `$sum * 2` would become `1 + 1 * 2`. Parentheses prevent that.
fn keep_precedence(mut tokens: Vec<TokenTree>) -> Vec<TokenTree> {
    for index in 0..tokens.len() {
        let separates = |index: Option<usize>| {
            let neighbour = index.and_then(|index| tokens.get(index));
            neighbour.is_none_or(|token| is_punct(token, ',') || is_punct(token, ';'))
        };
        if let TokenTree::Group(fragment) = &tokens[index]
            && fragment.delimiter() == Delimiter::None
            && !(separates(index.checked_sub(1)) && separates(Some(index + 1)))
            && syn::parse2(fragment.stream()).is_ok_and(|value| has_operator(&value))
        {
            let span = Span::mixed_site().located_at(fragment.span());
            tokens[index] = group(Delimiter::Parenthesis, span, fragment.stream()).into();
        }
    }
    tokens
}

fn has_operator(value: &Expr) -> bool {
    matches!(
        value,
        Expr::Binary(_)
            | Expr::Cast(_)
            | Expr::Closure(_)
            | Expr::Range(_)
            | Expr::Reference(_)
            | Expr::Unary(_)
    )
}

pub(super) fn is_punct(token: &TokenTree, wanted: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == wanted)
}

pub(super) fn is_word(token: &TokenTree, wanted: &str) -> bool {
    matches!(token, TokenTree::Ident(word) if word == wanted)
}

fn is_group(token: &TokenTree, wanted: Delimiter) -> bool {
    matches!(token, TokenTree::Group(group) if group.delimiter() == wanted)
}
