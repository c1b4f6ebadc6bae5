//! Step three: writes the code. All that it calls is in `offload_tokio::__private`.

mod argument;
mod impl_block;
mod macro_call;
mod receiver;
mod signature;
mod site;
mod stand_in;

use proc_macro2::{Delimiter, Group, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, parse_quote};

use self::argument::Crossing;
pub(crate) use self::impl_block::impl_block;
pub(crate) use self::stand_in::stand_in;
use crate::check::Plan;
use crate::parse::{Attribute, Form, Function, Report, is_named};
use crate::types;

pub(crate) fn function(plan: &Plan) -> TokenStream {
    let Function {
        attrs, vis, block, ..
    } = plan.function;
    let crossing = Crossing::of(&plan.arguments);
    let sig = signature::for_callers(plan, &crossing.names);
    let site = site::declare(plan);
    let call = call(plan, &crossing);
    let call = match &plan.form {
        Form::Handle | Form::Async => call,
        Form::Boxed { pin, .. } => quote!(#pin(async move { #call })),
    };
    // A handle is `#[must_use]` already, and clippy objects to saying so twice.
    let attrs = attrs.iter().filter(|attribute| {
        plan.form.is_async()
            || !matches!(&attribute.meta, syn::Meta::Path(path) if path.is_ident("must_use"))
    });
    let krate = plan.options.krate();
    let block = group(
        Delimiter::Brace,
        block.span(),
        quote! {
            use #krate::__private as __offload;
            #site
            #call
        },
    );
    quote!(#(#attrs)* #vis #sig #block)
}

/// Packs the arguments, submits the body and, in the async form, awaits it.
fn call(plan: &Plan, crossing: &Crossing) -> TokenStream {
    let output = types::nameable(&plan.output);
    let (on_caller, body) = (&crossing.on_caller, body(plan, crossing));
    // Arguments are checked one by one, so only a `self` that moves can keep the closure from `Send`.
    let receiver = plan.function.sig.receiver();
    let at_receiver =
        Span::mixed_site().located_at(receiver.map_or(output.span(), |this| this.self_token.span));
    let at_output = Span::mixed_site().located_at(output.span());
    if !plan.form.is_async() {
        let body = quote_spanned!(at_receiver=> move || { #body });
        let inspect =
            quote_spanned!(at_output=> |__value| __offload::probe_plain(__value).failure());
        return quote_spanned! {at_output=>
            #on_caller
            __offload::spawn::<#output>(&__OFFLOAD_SITE, #body, #inspect)
        };
    }

    let inspect = quote_spanned!(at_output=> |__value| __offload::probe(__value).failure());
    let spawn = if plan.is_nonblocking() {
        quote!(spawn_nonblocking)
    } else {
        quote!(spawn_async)
    };
    // An async block takes its type from its first `return`, and only then coerces the others.
    let body = quote_spanned! {at_receiver=>
        move || async move {
            if let ::core::option::Option::Some(__typed) = ::core::option::Option::None::<#output> {
                return __typed;
            }
            #body
        }
    };
    let report = match &plan.options.report {
        None => quote_spanned!(at_output=> or_err(__outcome)),
        Some((_, Report::MapErr(map))) => quote_spanned!(at_output=> map_err(__outcome, #map)),
        Some((_, Report::OrPanic)) => quote_spanned!(at_output=> or_panic(__outcome)),
    };
    quote_spanned! {at_output=>
        #on_caller
        let __outcome = __offload::#spawn::<#output, _>(&__OFFLOAD_SITE, #body, #inspect).await;
        __offload::#report
    }
}

/// What the worker runs: it binds the arguments, then enters the user's block.
fn body(plan: &Plan, crossing: &Crossing) -> TokenStream {
    let block = match &plan.form {
        Form::Handle | Form::Async => &plan.function.block,
        Form::Boxed { block, .. } => block,
    };
    let block = if crossing.renames_self {
        receiver::rename_in(block)
    } else {
        block.clone()
    };
    let on_worker = &crossing.on_worker;
    // The block keeps its own braces, and so its edition's rules. The label stops `unused_braces`.
    quote_spanned!(Span::mixed_site()=> #on_worker '_body: #block)
}

/// Moves the attribute behind a later `#[instrument]`, so that the span covers the body on the
/// worker whichever of the two is written first.
pub(crate) fn after_instrument(attribute: &Attribute, function: &Function) -> Option<TokenStream> {
    let instrument = function
        .attrs
        .iter()
        .rposition(|other| is_named(other, "instrument"))?;
    if attribute.mistake.is_some() {
        return None;
    }
    let (krate, options) = (attribute.options.krate(), &attribute.tokens);
    let mut function = function.clone();
    function
        .attrs
        .insert(instrument + 1, parse_quote!(#[#krate::offload(#options)]));
    Some(function.into_token_stream())
}

/// The item goes out beside the error, so that its users and the editor still find it.
pub(crate) fn with_error(error: &Error, item: TokenStream) -> TokenStream {
    let mut tokens = error.to_compile_error();
    tokens.extend(item);
    tokens
}

fn group(delimiter: Delimiter, span: Span, content: TokenStream) -> Group {
    let mut group = Group::new(delimiter, content);
    group.set_span(span);
    group
}
