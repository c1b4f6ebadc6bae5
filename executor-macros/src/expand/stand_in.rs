//! What a refused function expands to, beside its error. It has the signature that callers expect
//! and the body that the editor needs, so the one error stays the only one.

use proc_macro2::{Delimiter, TokenStream};
use quote::{ToTokens, quote};
use syn::{FnArg, Type};

use super::{argument, group, signature};
use crate::parse::{Attribute, Form, Function, is_named, is_state};
use crate::types;

pub(crate) fn stand_in(attribute: &Attribute, function: &Function) -> TokenStream {
    let (form, output) = function.form();
    let krate = attribute.options.krate();
    let mut function = function.clone();
    function.attrs.retain(|other| !is_named(other, "offload"));

    let states: TokenStream = function.sig.inputs.iter().filter_map(bind_state).collect();
    signature::remove_state(&mut function.sig);

    let block = &function.block;
    let mut body = quote!(#states '_body: #block);
    if let Form::Handle = form
        && attribute.options.skip.is_none()
        && !types::is_future(&output)
        && !matches!(types::bare(&output), Type::Never(_))
    {
        function.sig.constness = None;
        function.sig.abi = None;
        function.sig.output = signature::handle(&krate, &output);
        let output = types::nameable(&output);
        body = quote!(#krate::__private::refused::<#output>(move || { #body }));
    }
    function.block = group(Delimiter::Brace, block.span(), body);
    function.into_token_stream()
}

fn bind_state(input: &FnArg) -> Option<TokenStream> {
    let FnArg::Typed(parameter) = input else {
        return None;
    };
    let (cfgs, pattern, ty) = (
        argument::cfgs(&parameter.attrs),
        &parameter.pat,
        &parameter.ty,
    );
    let ty = types::nameable(ty);
    let is_state = parameter.attrs.iter().any(is_state);
    is_state.then(|| quote!(#cfgs let #pattern: #ty = ::core::option::Option::None.unwrap();))
}
