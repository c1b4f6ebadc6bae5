//! The options between the attribute's parentheses.

use std::time::Duration;

use proc_macro2::{Ident, Span, TokenStream};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{Error, Expr, Lit, LitBool, LitStr, Path, Result, Token, parenthesized, parse_quote};

use crate::types;

/// Each option, and how it is written.
const OPTIONS: [(&str, &str); 11] = [
    ("executor", r#"`executor = "io"`"#),
    ("on_drop", r#"`on_drop = "cancel"` or `"finish"`"#),
    (
        "timeout",
        r#"`timeout = "250ms"`, in `ns`, `us`, `ms`, `s`, `m`, `h` or `d`"#,
    ),
    ("priority", r#"`priority = "low"`, `"normal"` or `"high"`"#),
    ("max_concurrency", "`max_concurrency = 4`"),
    ("nonblocking", "`nonblocking`"),
    ("map_err", "`map_err = MyError::Busy`"),
    ("or_panic", "`or_panic`"),
    ("clone", "`clone(argument, ..)`"),
    ("crate", "`crate = path::to::offload_tokio`"),
    ("skip", "`skip`"),
];

/// One use of `#[offload(..)]`.
pub(crate) struct Attribute {
    pub(crate) tokens: TokenStream,
    /// The options up to the first mistake.
    pub(crate) options: Options,
    pub(crate) mistake: Option<Error>,
}

#[derive(Clone, Default)]
pub(crate) struct Options {
    pub(crate) executor: Option<Expr>,
    pub(crate) on_drop: Option<OnDrop>,
    pub(crate) timeout: Option<Duration>,
    /// The name of a variant of `Priority`.
    pub(crate) priority: Option<&'static str>,
    pub(crate) max_concurrency: Option<Expr>,
    pub(crate) nonblocking: Option<LitBool>,
    pub(crate) report: Option<(Span, Report)>,
    pub(crate) clone: Vec<Ident>,
    pub(crate) krate: Option<Path>,
    pub(crate) skip: Option<Span>,
    /// The type's name and the options that an annotated `impl` block hands down.
    pub(crate) block: Option<(String, Box<Options>)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum OnDrop {
    Cancel,
    Finish,
}

/// How an `async fn` reports the executor's failure, when not by `From`.
#[derive(Clone)]
pub(crate) enum Report {
    MapErr(Box<Expr>),
    OrPanic,
}

impl Attribute {
    pub(crate) fn read(tokens: TokenStream) -> Self {
        let mut options = Options::default();
        let mistake = (|input: ParseStream| options.read(input))
            .parse2(tokens.clone())
            .err();
        Self {
            tokens,
            options,
            mistake,
        }
    }
}

impl Options {
    /// These options, with each one that is not set taken from the `impl` block.
    pub(crate) fn inherit(mut self) -> Self {
        let Some((_, block)) = self.block.clone() else {
            return self;
        };
        self.clone.extend(block.clone);
        Self {
            executor: self.executor.or(block.executor),
            on_drop: self.on_drop.or(block.on_drop),
            timeout: self.timeout.or(block.timeout),
            priority: self.priority.or(block.priority),
            max_concurrency: self.max_concurrency.or(block.max_concurrency),
            nonblocking: self.nonblocking.or(block.nonblocking),
            report: self.report.or(block.report),
            ..self
        }
    }

    /// The path of `offload_tokio`.
    pub(crate) fn krate(&self) -> Path {
        match (&self.krate, &self.block) {
            (Some(path), _) => path.clone(),
            (None, Some((_, block))) => block.krate(),
            (None, None) => default_crate_path(),
        }
    }

    fn read(&mut self, input: ParseStream) -> Result<()> {
        let mut seen = Vec::new();
        while !input.is_empty() {
            let key = if input.peek(LitStr) {
                let key = Key(Ident::new("executor", input.span()));
                self.executor = Some(key.executor(input.parse()?)?);
                key
            } else {
                let key = Key(input.call(Ident::parse_any).map_err(|_| {
                    input.error(format!("expected an option; {}", valid_options()))
                })?);
                self.read_value(&key, input)?;
                key
            };
            if seen.contains(&key.0) {
                return Err(Error::new(
                    key.0.span(),
                    format!("`{}` is given twice: keep one", key.0),
                ));
            }
            if !input.is_empty() && input.parse::<Token![,]>().is_err() {
                return Err(input.error("expected `,` between options"));
            }
            seen.push(key.0);
        }
        Ok(())
    }

    fn read_value(&mut self, key: &Key, input: ParseStream) -> Result<()> {
        let span = key.0.span();
        match key.0.to_string().as_str() {
            "executor" => self.executor = Some(key.executor(key.value(input)?)?),
            "on_drop" => {
                let choices = [("cancel", OnDrop::Cancel), ("finish", OnDrop::Finish)];
                self.on_drop = Some(key.choice(input, &choices)?);
            }
            "timeout" => self.timeout = Some(key.duration(input)?),
            "priority" => {
                let choices = [("low", "Low"), ("normal", "Normal"), ("high", "High")];
                self.priority = Some(key.choice(input, &choices)?);
            }
            "max_concurrency" => self.max_concurrency = Some(key.limit(input)?),
            "nonblocking" => {
                let on = input.parse::<Option<Token![=]>>()?.is_none()
                    || input.parse::<LitBool>()?.value;
                self.nonblocking = Some(LitBool::new(on, span));
            }
            "map_err" => self.set_report(span, Report::MapErr(Box::new(key.function(input)?)))?,
            "or_panic" => self.set_report(span, Report::OrPanic)?,
            "clone" => self.clone = key.names(input)?,
            "crate" => {
                key.equals(input)?;
                self.krate = Some(crate_path(input)?);
            }
            "skip" => self.skip = Some(span),
            "__impl" => {
                let content;
                parenthesized!(content in input);
                let name = content.parse::<LitStr>()?.value();
                let mut block = Box::<Self>::default();
                block.read(&content)?;
                self.block = Some((name, block));
            }
            unknown => {
                let message = format!("unknown option `{unknown}`; {}", valid_options());
                return Err(Error::new(span, message));
            }
        }
        Ok(())
    }

    fn set_report(&mut self, span: Span, report: Report) -> Result<()> {
        match self.report.replace((span, report)) {
            None => Ok(()),
            Some(_) => Err(Error::new(
                span,
                "give either `map_err` or `or_panic`, and only once",
            )),
        }
    }
}

pub(crate) fn default_crate_path() -> Path {
    parse_quote!(::offload_tokio)
}

/// Reads the value of `crate =`: a path, bare or in quotes.
pub(crate) fn crate_path(input: ParseStream) -> Result<Path> {
    match input.parse::<Option<LitStr>>()? {
        Some(quoted) => quoted.parse_with(Path::parse_mod_style),
        None => input.call(Path::parse_mod_style),
    }
}

fn valid_options() -> String {
    let names = OPTIONS.map(|(name, _)| format!("`{name}`")).join(", ");
    format!("the options are {names}\nto name an executor, write `executor = \"name\"`")
}

/// An option's name. It reads the value, and its errors show how the option is written.
struct Key(Ident);

impl Key {
    fn error(&self, span: Span, problem: &str) -> Error {
        let usage = OPTIONS
            .iter()
            .find(|(name, _)| self.0 == name)
            .map_or("", |(_, usage)| usage);
        Error::new(span, format!("{problem}: write {usage}"))
    }

    fn missing_value(&self) -> Error {
        self.error(self.0.span(), &format!("`{}` needs a value", self.0))
    }

    fn equals(&self, input: ParseStream) -> Result<()> {
        if input.parse::<Token![=]>().is_err() || input.is_empty() || input.peek(Token![,]) {
            return Err(self.missing_value());
        }
        Ok(())
    }

    fn value(&self, input: ParseStream) -> Result<Expr> {
        self.equals(input)?;
        input.parse()
    }

    fn text(&self, input: ParseStream) -> Result<LitStr> {
        self.equals(input)?;
        let span = input.span();
        input
            .parse()
            .map_err(|_| self.error(span, "expected a string"))
    }

    fn choice<T: Copy>(&self, input: ParseStream, choices: &[(&str, T)]) -> Result<T> {
        let text = self.text(input)?;
        let name = text.value();
        let chosen = choices.iter().find(|(choice, _)| *choice == name);
        let unknown = || self.error(text.span(), &format!("unknown value {name:?}"));
        chosen.map(|(_, value)| *value).ok_or_else(unknown)
    }

    fn duration(&self, input: ParseStream) -> Result<Duration> {
        let text = self.text(input)?;
        let problem = match humantime::parse_duration(&text.value()) {
            Ok(Duration::ZERO) => "a timeout of zero would fail every call".to_owned(),
            Ok(duration) => return Ok(duration),
            Err(_) => format!("{:?} is not a duration", text.value()),
        };
        Err(self.error(text.span(), &problem))
    }

    fn executor(&self, name: Expr) -> Result<Expr> {
        match literal(&name) {
            Some(Lit::Str(text)) if text.value().trim().is_empty() => {
                Err(self.error(text.span(), "the executor's name is empty"))
            }
            Some(Lit::Str(_)) | None => constant(name),
            Some(other) => Err(self.error(other.span(), "expected a string or a `const`")),
        }
    }

    fn limit(&self, input: ParseStream) -> Result<Expr> {
        let limit = self.value(input)?;
        match literal(&limit) {
            Some(Lit::Int(number)) if number.base10_digits() == "0" => {
                Err(self.error(number.span(), "a limit of zero would never run a call"))
            }
            Some(Lit::Int(_)) | None => constant(limit),
            Some(other) => Err(self.error(other.span(), "expected a whole number or a `const`")),
        }
    }

    fn function(&self, input: ParseStream) -> Result<Expr> {
        let function = self.value(input)?;
        match literal(&function) {
            Some(other) => Err(self.error(other.span(), "expected a function, without quotes")),
            None => Ok(function),
        }
    }

    fn names(&self, input: ParseStream) -> Result<Vec<Ident>> {
        if !input.peek(syn::token::Paren) {
            return Err(self.missing_value());
        }
        let content;
        parenthesized!(content in input);
        let names = content.parse_terminated(Ident::parse_any, Token![,])?;
        if names.is_empty() {
            return Err(self.missing_value());
        }
        Ok(names.into_iter().collect())
    }
}

fn literal(value: &Expr) -> Option<&Lit> {
    match value {
        Expr::Lit(value) => Some(&value.lit),
        Expr::Group(fragment) => literal(&fragment.expr),
        _ => None,
    }
}

/// Accepts a value for the function's `static`, which cannot name `Self`.
fn constant(value: Expr) -> Result<Expr> {
    if types::mentions(&value, |name| name == "Self") {
        let message = "an option cannot use `Self`: write the type's name, or use a free `const`";
        return Err(Error::new_spanned(value, message));
    }
    Ok(value)
}
