//! `#[derive(Shareable)]`: the marker, once every field is shown to have it.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Attribute, Data, DeriveInput, Error, Field, Path, Result, Type, parse_quote};

use crate::parse::{crate_path, default_crate_path};
use crate::types::mentions;

pub(crate) fn derive(input: DeriveInput) -> Result<TokenStream> {
    let krate = krate(&input.attrs)?;
    let fields = checked_fields(&input.data)?;
    let name = &input.ident;

    let mut generics = input.generics.clone();
    if !generics.params.is_empty() {
        let bounds = &mut generics.make_where_clause().predicates;
        bounds.push(parse_quote!(Self: ::core::clone::Clone + ::core::marker::Send + 'static));
        // Bound the field and not the parameter: `Arc<T>` is shareable though `T` may not be.
        for field in &fields {
            let params = input.generics.type_params().map(|param| &param.ident);
            let mut used = params.filter(|param| mentions(field, |word| word == *param));
            if mentions(field, |word| word == name || word == "Self") {
                // A bound on a recursive field would depend on itself.
                bounds.extend(used.map(|param| -> syn::WherePredicate {
                    parse_quote!(#param: #krate::Shareable + ::core::clone::Clone + ::core::marker::Send)
                }));
            } else if used.next().is_some() {
                bounds.push(parse_quote!(#field: #krate::Shareable));
            }
        }
    }
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    Ok(quote! {
        #[automatically_derived]
        impl #impl_generics #krate::Shareable for #name #type_generics #where_clause {
            fn __check_fields() {
                #(#krate::__private::shareable_field::<#fields>();)*
            }
        }
    })
}

/// The type of each field that `#[shareable(clone)]` does not vouch for.
fn checked_fields(data: &Data) -> Result<Vec<&Type>> {
    let fields: Vec<&Field> = match data {
        Data::Struct(data) => data.fields.iter().collect(),
        Data::Enum(data) => data
            .variants
            .iter()
            .flat_map(|variant| &variant.fields)
            .collect(),
        Data::Union(data) => {
            let message = "a union's fields cannot be checked: write `impl Shareable` by hand";
            return Err(Error::new_spanned(data.union_token, message));
        }
    };
    let mut checked = Vec::new();
    for field in fields {
        let mut vouched = false;
        read_option(
            &field.attrs,
            "clone",
            "`#[shareable(clone)]` on a field",
            |_| {
                vouched = true;
                Ok(())
            },
        )?;
        if !vouched {
            checked.push(&field.ty);
        }
    }
    Ok(checked)
}

fn krate(attrs: &[Attribute]) -> Result<Path> {
    let mut krate = default_crate_path();
    read_option(
        attrs,
        "crate",
        "`#[shareable(crate = path)]` on a type",
        |option| {
            krate = crate_path(option.value()?)?;
            Ok(())
        },
    )?;
    Ok(krate)
}

/// Reads the one option that `#[shareable(..)]` has in this place.
fn read_option(
    attrs: &[Attribute],
    name: &str,
    usage: &str,
    mut read: impl FnMut(&syn::meta::ParseNestedMeta) -> Result<()>,
) -> Result<()> {
    for attribute in attrs
        .iter()
        .filter(|attribute| attribute.path().is_ident("shareable"))
    {
        attribute.parse_nested_meta(|option| {
            if !option.path.is_ident(name) {
                return Err(option.error(format!("unknown option: there is only {usage}")));
            }
            read(&option)
        })?;
    }
    Ok(())
}
