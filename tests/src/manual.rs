//! Makes each Rust block in the manual a doctest.

macro_rules! pages {
    ($($name:ident: $path:literal,)*) => {$(
        #[cfg(doctest)]
        #[doc = include_str!(concat!("../../", $path))]
        mod $name {}
    )*};
}

pages! {
    monitoring: "docs/monitoring.md",
    readme: "README.md",
    attribute: "docs/attribute.md",
    configuration: "docs/configuration.md",
}
