//! Makes each Rust block in the manual a doctest.

macro_rules! pages {
    ($($name:ident: $path:literal,)*) => {$(
        #[cfg(doctest)]
        #[doc = include_str!(concat!("../../", $path))]
        mod $name {}
    )*};
}

pages! {
    readme: "README.md",
    attribute: "docs/attribute.md",
    configuration: "docs/configuration.md",
    executors: "docs/executors.md",
    monitoring: "docs/monitoring.md",
    overload: "docs/overload.md",
    promises: "docs/promises.md",
    testing: "docs/testing.md",
}
