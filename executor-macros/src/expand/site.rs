//! The `static` that holds a function's options, and that the start-up check finds.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;

use crate::check::Plan;
use crate::parse::OnDrop;

pub(super) fn declare(plan: &Plan) -> TokenStream {
    let options = &plan.options;
    let function = &plan.function.sig.ident;
    let name = match &options.block {
        Some((owner, _)) if !owner.is_empty() => format!("::{owner}::{}", function.unraw()),
        _ => format!("::{}", function.unraw()),
    };
    let name = quote!(::core::concat!(::core::module_path!(), #name));
    // `call_site` records where it is called from: make that the function's name.
    let mut site = quote_spanned!(function.span()=> __offload::call_site(#name));

    if let Some(executor) = &options.executor {
        site.extend(quote!(.executor(#executor)));
    }
    if let Some(priority) = options.priority {
        let (krate, priority) = (options.krate(), Ident::new(priority, Span::call_site()));
        site.extend(quote!(.priority(#krate::Priority::#priority)));
    }
    if let Some(timeout) = options.timeout {
        let (seconds, nanos) = (timeout.as_secs(), timeout.subsec_nanos());
        site.extend(quote!(.timeout(::core::time::Duration::new(#seconds, #nanos))));
    }
    if let Some(limit) = &options.max_concurrency {
        site.extend(quote!(.max_concurrency(#limit)));
    }
    if options
        .on_drop
        .map_or(plan.form.is_async(), |choice| choice == OnDrop::Cancel)
    {
        site.extend(quote!(.cancel_on_drop()));
    }
    for (argument, state) in plan.states() {
        let cfgs = super::argument::cfgs(&argument.attrs);
        site = quote_spanned! {Span::mixed_site()=> {
            let __site = #site;
            #cfgs let __site = __site.state::<#state>();
            __site
        }};
    }
    quote! {
        static __OFFLOAD_SITE: __offload::CallSite = #site;
        __offload::inventory::submit!(__offload::Registered(&__OFFLOAD_SITE));
    }
}
