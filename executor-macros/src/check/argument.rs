//! How each argument reaches the worker.

use proc_macro2::Ident;
use syn::{
    Attribute, Error, FnArg, Pat, PatType, Receiver, ReceiverKind, Result, Signature, Type,
    TypeReference, parse_quote, parse_quote_spanned,
};

use crate::parse::{Options, is_state};
use crate::types::{self, Borrows};

pub(crate) struct Argument {
    pub(crate) attrs: Vec<Attribute>,
    /// The parameter's pattern, or `None` for the receiver.
    pub(crate) pattern: Option<Pat>,
    name: Option<Ident>,
    pub(crate) passing: Passing,
}

pub(crate) enum Passing {
    /// An owned value or a `&'static` moves.
    Moved,
    /// A borrow is copied on the caller, and the copy is borrowed on the worker.
    Copied(Copied),
    /// Callers pass nothing: this reference borrows the worker's state.
    State(TypeReference),
}

#[derive(Clone, Copy)]
pub(crate) struct Copied {
    /// Whether it is an `Option<&T>`.
    pub(crate) optional: bool,
    /// Whether `clone(..)` vouches for the copy, in place of `Shareable`.
    pub(crate) vouched: bool,
}

pub(super) fn arguments(sig: &Signature, options: &Options) -> Result<Vec<Argument>> {
    let argument = |input: &FnArg| match input {
        FnArg::Receiver(receiver) => Argument::receiver(receiver, options),
        FnArg::Typed(parameter) => Argument::parameter(parameter, options),
    };
    sig.inputs.iter().map(argument).collect()
}

impl Argument {
    /// `self`, or the variable of a pattern that binds the whole argument.
    pub(crate) fn name(&self) -> Option<&Ident> {
        self.name.as_ref()
    }

    fn receiver(receiver: &Receiver, options: &Options) -> Result<Self> {
        let span = receiver.self_token.span;
        let name = Ident::new("self", span);
        let this: Type = parse_quote_spanned!(span=> Self);
        let ty = match &receiver.kind {
            ReceiverKind::Reference(and, lifetime, mutable) => {
                parse_quote!(#and #lifetime #mutable #this)
            }
            ReceiverKind::Typed(_, ty) => (**ty).clone(),
            _ => this,
        };
        if let Some(reference) = Borrows::of(&ty).mutable {
            let message = "`&mut self` cannot be offloaded: the task would write to a copy, and \
                           the writes would be lost\ntake `self: Arc<Self>` and keep what changes \
                           in a `Mutex`, or take `self` and return it";
            return Err(Error::new_spanned(reference, message));
        }
        let passing = passing(&ty, options.clone.contains(&name))?;
        Ok(Self {
            attrs: receiver.attrs.clone(),
            pattern: None,
            name: Some(name),
            passing,
        })
    }

    fn parameter(parameter: &PatType, options: &Options) -> Result<Self> {
        let name = match &*parameter.pat {
            Pat::Ident(pattern) => Some(pattern.ident.clone()),
            _ => None,
        };
        let (marks, attrs): (Vec<_>, _) = parameter.attrs.iter().cloned().partition(is_state);
        let passing = match marks.first() {
            Some(mark) => state(mark, &parameter.ty)?,
            None => {
                let vouched = name
                    .as_ref()
                    .is_some_and(|name| options.clone.contains(name));
                passing(&parameter.ty, vouched)?
            }
        };
        Ok(Self {
            attrs,
            pattern: Some((*parameter.pat).clone()),
            name,
            passing,
        })
    }
}

fn state(mark: &Attribute, ty: &Type) -> Result<Passing> {
    if mark.meta.require_path_only().is_err() {
        return Err(Error::new_spanned(
            mark,
            "`#[state]` takes no options: write `#[state]`",
        ));
    }
    let message = "the worker keeps its state and only lends it: write `&mut T` or `&T`";
    let reference = types::short_reference(ty).ok_or_else(|| Error::new_spanned(ty, message))?;
    Ok(Passing::State(reference.clone()))
}

fn passing(ty: &Type, vouched: bool) -> Result<Passing> {
    if let Some(reference) = Borrows::of(ty).mutable {
        let message = "a `&mut` argument cannot be offloaded: the task would write to a copy, and \
                       the writes would be lost\ntake the value and return it, or share it in an \
                       `Arc<Mutex<_>>`";
        return Err(Error::new_spanned(reference, message));
    }
    let in_option = types::inside("Option", ty);
    let Some(reference) = types::short_reference(in_option.unwrap_or(ty)) else {
        return check_owned(ty).map(|()| Passing::Moved);
    };
    if let Type::TraitObject(_) = types::bare(&reference.elem) {
        let message = "a `&dyn` argument cannot be copied for the task\ntake `&Arc<dyn Trait + \
                       Send + Sync>` or `Box<dyn Trait + Send>`";
        return Err(Error::new_spanned(reference, message));
    }
    check_owned(&reference.elem)?;
    Ok(Passing::Copied(Copied {
        optional: in_option.is_some(),
        vouched,
    }))
}

fn check_owned(ty: &Type) -> Result<()> {
    let message = "this argument holds a borrow, which may end before the task does\n\
                   use an owned type here, such as `String` for `&str`; only `&T` and \
                   `Option<&T>` are copied for you";
    match Borrows::of(ty).short {
        Some(borrow) => Err(Error::new_spanned(borrow, message)),
        None => Ok(()),
    }
}
