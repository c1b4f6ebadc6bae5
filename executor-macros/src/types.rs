//! Questions about a type that its spelling can answer.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};
use syn::{
    GenericArgument, Lifetime, ParenthesizedGenericArguments, PathArguments, PathSegment,
    TraitBound, Type, TypeFnPtr, TypeParamBound, TypeReference, parse_quote_spanned,
};

/// The type inside any parentheses, and inside the invisible group around a `macro_rules!` fragment.
pub(crate) fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => bare(&group.elem),
        Type::Paren(paren) => bare(&paren.elem),
        _ => ty,
    }
}

/// `Vec<u8>` in `std::vec::Vec<u8>`.
pub(crate) fn last_segment(ty: &Type) -> Option<&PathSegment> {
    match bare(ty) {
        Type::Path(path) => path.path.segments.last(),
        _ => None,
    }
}

/// `T` in `Wrapper<T>`.
pub(crate) fn inside<'a>(wrapper: &str, ty: &'a Type) -> Option<&'a Type> {
    let segment = last_segment(ty).filter(|segment| segment.ident == wrapper)?;
    match first_argument(segment)? {
        GenericArgument::Type(inner) => Some(inner),
        _ => None,
    }
}

/// `T` in `Pin<Box<dyn Future<Output = T>>>`.
pub(crate) fn boxed_future_output(ty: &Type) -> Option<&Type> {
    match first_argument(future_bound(inside("Box", inside("Pin", ty)?)?)?)? {
        GenericArgument::AssocType(output) => Some(&output.ty),
        _ => None,
    }
}

/// Whether the type is one of the usual spellings of a future. The expansion catches the others.
pub(crate) fn is_future(ty: &Type) -> bool {
    future_bound(ty).is_some()
        || boxed_future_output(ty).is_some()
        || last_segment(ty).is_some_and(|s| s.ident == "BoxFuture" || s.ident == "LocalBoxFuture")
}

fn future_bound(ty: &Type) -> Option<&PathSegment> {
    let bounds = match bare(ty) {
        Type::ImplTrait(ty) => &ty.bounds,
        Type::TraitObject(ty) => &ty.bounds,
        _ => return None,
    };
    bounds.iter().find_map(|bound| match bound {
        TypeParamBound::Trait(bound) => bound.path.segments.last().filter(|s| s.ident == "Future"),
        _ => None,
    })
}

fn first_argument(segment: &PathSegment) -> Option<&GenericArgument> {
    match &segment.arguments {
        PathArguments::AngleBracketed(arguments) => arguments.args.first(),
        _ => None,
    }
}

/// The type as a reference that ends with the call: any but a `&'static`.
pub(crate) fn short_reference(ty: &Type) -> Option<&TypeReference> {
    match bare(ty) {
        Type::Reference(reference) if !is_static(reference) => Some(reference),
        _ => None,
    }
}

fn is_static(reference: &TypeReference) -> bool {
    reference
        .lifetime
        .as_ref()
        .is_some_and(|lifetime| lifetime.ident == "static")
}

/// The first of each kind of borrow that a type holds.
#[derive(Default)]
pub(crate) struct Borrows<'a> {
    pub(crate) mutable: Option<&'a TypeReference>,
    /// A reference or a lifetime that is not `'static`.
    pub(crate) short: Option<&'a dyn ToTokens>,
}

impl<'a> Borrows<'a> {
    pub(crate) fn of(ty: &'a Type) -> Self {
        let mut borrows = Self::default();
        borrows.visit_type(ty);
        borrows
    }
}

impl<'a> Visit<'a> for Borrows<'a> {
    fn visit_type_reference(&mut self, reference: &'a TypeReference) {
        if reference.mutability.is_some() {
            self.mutable.get_or_insert(reference);
        }
        if !is_static(reference) {
            self.short.get_or_insert(reference);
        }
        self.visit_type(&reference.elem);
    }

    fn visit_lifetime(&mut self, lifetime: &'a Lifetime) {
        // `#[async_trait]` adds its lifetime to every `impl Trait`, also beside a `'static`.
        if lifetime.ident != "static" && lifetime.ident != "async_trait" {
            self.short.get_or_insert(lifetime);
        }
    }

    // Any path may leave out its lifetime, and the compiler reports those. `Cow<str>` is the one
    // common enough to deserve a better message.
    fn visit_path_segment(&mut self, segment: &'a PathSegment) {
        if segment.ident == "Cow"
            && matches!(first_argument(segment), Some(GenericArgument::Type(_)))
        {
            self.short.get_or_insert(segment);
        }
        visit::visit_path_segment(self, segment);
    }

    // `fn(&str)`, `Fn(&str)` and `for<'a> Trait<'a>` take borrows, and hold none.
    fn visit_type_fn_ptr(&mut self, _: &'a TypeFnPtr) {}

    fn visit_parenthesized_generic_arguments(&mut self, _: &'a ParenthesizedGenericArguments) {}

    fn visit_trait_bound(&mut self, bound: &'a TraitBound) {
        if bound.lifetimes.is_none() {
            visit::visit_trait_bound(self, bound);
        }
    }
}

/// The type as a function's body may write it: with `_` for each `impl Trait`.
pub(crate) fn nameable(ty: &Type) -> Type {
    struct Infer;

    impl VisitMut for Infer {
        fn visit_type_mut(&mut self, ty: &mut Type) {
            match ty {
                Type::ImplTrait(opaque) => *ty = parse_quote_spanned!(opaque.impl_token.span=> _),
                _ => visit_mut::visit_type_mut(self, ty),
            }
        }
    }

    let mut ty = ty.clone();
    Infer.visit_type_mut(&mut ty);
    ty
}

/// Whether any identifier in `syntax` is `wanted`.
pub(crate) fn mentions(syntax: &impl ToTokens, wanted: impl Fn(&Ident) -> bool) -> bool {
    fn search(tokens: TokenStream, wanted: &dyn Fn(&Ident) -> bool) -> bool {
        tokens.into_iter().any(|token| match token {
            TokenTree::Ident(ident) => wanted(&ident),
            TokenTree::Group(group) => search(group.stream(), wanted),
            _ => false,
        })
    }
    search(syntax.to_token_stream(), &wanted)
}
