//! The signature that callers see.

use proc_macro2::Ident;
use quote::quote;
use syn::visit_mut::{self, VisitMut};
use syn::{
    FnArg, GenericParam, Generics, Lifetime, Pat, Path, ReturnType, Signature, Type, TypeImplTrait,
    TypeParamBound, TypeReference, WherePredicate, parse_quote,
};

use super::argument::is_cfg;
use crate::check::{Passing, Plan};
use crate::parse::is_state;
use crate::types;

pub(super) fn for_callers(plan: &Plan, names: &[Ident]) -> Signature {
    let mut sig = plan.function.sig.clone();
    for (input, name) in sig.inputs.iter_mut().zip(names) {
        if let FnArg::Typed(parameter) = input
            && !parameter.attrs.iter().any(is_state)
        {
            parameter.attrs.retain(is_cfg);
            *parameter.pat = Pat::Verbatim(quote!(#name));
        }
    }
    remove_state(&mut sig);
    if !plan.form.is_async() {
        let mut output = plan.output.clone();
        Outlive(plan).visit_type_mut(&mut output);
        sig.output = handle(&plan.options.krate(), &output);
    }
    sig
}

pub(super) fn handle(krate: &Path, output: &Type) -> ReturnType {
    let handle = Type::Verbatim(quote!(#krate::TaskHandle<#output>));
    ReturnType::Type(Default::default(), Box::new(handle))
}

/// Removes each `#[state]` parameter, and the lifetime that `#[async_trait]` declared for it.
pub(super) fn remove_state(sig: &mut Signature) {
    let mut lifetimes = Vec::new();
    for input in std::mem::take(&mut sig.inputs) {
        match input {
            FnArg::Typed(parameter) if parameter.attrs.iter().any(is_state) => {
                let reference = types::short_reference(&parameter.ty);
                lifetimes.extend(reference.and_then(|reference| reference.lifetime.clone()));
            }
            other => sig.inputs.push(other),
        }
    }
    lifetimes.retain(|lifetime| !types::mentions(&sig.inputs, |name| *name == lifetime.ident));
    for lifetime in &lifetimes {
        undeclare(&mut sig.generics, lifetime);
    }
}

fn undeclare(generics: &mut Generics, lifetime: &Lifetime) {
    generics.params = std::mem::take(&mut generics.params)
        .into_iter()
        .filter(|param| !matches!(param, GenericParam::Lifetime(p) if p.lifetime == *lifetime))
        .collect();
    if let Some(clause) = &mut generics.where_clause {
        clause.predicates = std::mem::take(&mut clause.predicates)
            .into_iter()
            .filter(
                |bound| !matches!(bound, WherePredicate::Lifetime(b) if b.lifetime == *lifetime),
            )
            .collect();
    }
}

/// Frees each `impl Trait` in the result from the arguments' lifetimes, as the handle outlives them.
struct Outlive<'a>(&'a Plan<'a>);

impl Outlive<'_> {
    /// `use<..>` with every type parameter, if it is needed and they can all be named.
    fn captures(&self) -> Option<TypeParamBound> {
        let Plan {
            function,
            arguments,
            options,
            ..
        } = self.0;
        let sig = &function.sig;
        let borrows = arguments
            .iter()
            .any(|argument| matches!(argument.passing, Passing::Copied(_)));
        // An `impl` block's parameters cannot be seen from here, and `impl Trait` ones have no name.
        let unnamed = options.block.is_some()
            || types::mentions(&sig.inputs, |name| name == "self" || name == "impl")
            || types::mentions(sig, |name| name == "Self");
        if !borrows || unnamed {
            return None;
        }
        let types = sig.generics.type_params().map(|param| &param.ident);
        let names = types.chain(sig.generics.const_params().map(|param| &param.ident));
        Some(TypeParamBound::Verbatim(quote!(use<#(#names),*>)))
    }
}

impl VisitMut for Outlive<'_> {
    fn visit_type_reference_mut(&mut self, reference: &mut TypeReference) {
        visit_mut::visit_type_reference_mut(self, reference);
        // Behind a `&`, a second bound needs parentheses.
        if let Type::ImplTrait(opaque) = &*reference.elem {
            *reference.elem = Type::Verbatim(quote!((#opaque)));
        }
    }

    fn visit_type_impl_trait_mut(&mut self, opaque: &mut TypeImplTrait) {
        visit_mut::visit_type_impl_trait_mut(self, opaque);
        let bounds = &mut opaque.bounds;
        if !bounds
            .iter()
            .any(|bound| matches!(bound, TypeParamBound::Lifetime(_)))
        {
            bounds.push(parse_quote!('static));
        }
        if !bounds
            .iter()
            .any(|bound| matches!(bound, TypeParamBound::PreciseCapture(_)))
        {
            bounds.extend(self.captures());
        }
    }
}
