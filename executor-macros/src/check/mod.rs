//! Step two: decides how a function is offloaded, or says what to write instead.
//!
//! Only what the spelling shows is checked here. What depends on types (`Send`, `Shareable`,
//! `Result`) is left to the trait bounds of the functions that the expansion calls.

mod argument;

use syn::{Error, Result, Safety, Signature, Type};

pub(crate) use self::argument::{Argument, Copied, Passing};
use crate::parse::{Attribute, Form, Function, Options, is_named};
use crate::types::{self, Borrows};

/// A function that can be offloaded, and how.
pub(crate) struct Plan<'a> {
    pub(crate) function: &'a Function,
    pub(crate) options: Options,
    pub(crate) form: Form,
    /// The type that the body evaluates to.
    pub(crate) output: Type,
    pub(crate) arguments: Vec<Argument>,
}

pub(crate) fn plan<'a>(attribute: &Attribute, function: &'a Function) -> Result<Plan<'a>> {
    if let Some(mistake) = &attribute.mistake {
        return Err(mistake.clone());
    }
    check_attributes(function)?;
    let (form, output) = function.form();
    let options = attribute.options.clone().inherit();
    check_qualifiers(&function.sig)?;
    let arguments = argument::arguments(&function.sig, &options)?;
    check_output(&form, &output)?;
    // What an `impl` block hands down applies where it fits. A function's own options must fit.
    check_options(&attribute.options, &form, &arguments)?;

    let plan = Plan {
        function,
        options,
        form,
        output,
        arguments,
    };
    check_state(&plan)?;
    Ok(plan)
}

impl Plan<'_> {
    pub(crate) fn is_nonblocking(&self) -> bool {
        self.form.is_async()
            && self
                .options
                .nonblocking
                .as_ref()
                .is_some_and(|flag| flag.value)
    }

    /// Each `#[state]` parameter, with the type that it borrows. A finished plan has at most one.
    pub(crate) fn states(&self) -> impl Iterator<Item = (&Argument, &Type)> {
        self.arguments
            .iter()
            .filter_map(|argument| match &argument.passing {
                Passing::State(reference) => Some((argument, &*reference.elem)),
                _ => None,
            })
    }
}

fn check_attributes(function: &Function) -> Result<()> {
    if let Some(second) = function
        .attrs
        .iter()
        .find(|other| is_named(other, "offload"))
    {
        let message = "`#[offload]` is given twice: put all the options in one";
        return Err(Error::new_spanned(second, message));
    }
    if let Some(tracked) = function
        .attrs
        .iter()
        .find(|other| is_named(other, "track_caller"))
    {
        let message = "a task cannot see who called it: remove `#[track_caller]`, and pass \
                       `Location::caller()` as an argument if the body needs it";
        return Err(Error::new_spanned(tracked, message));
    }
    Ok(())
}

fn check_qualifiers(sig: &Signature) -> Result<()> {
    if let Some(token) = &sig.constness {
        return Err(Error::new_spanned(
            token,
            "a `const fn` cannot be offloaded: remove `const`",
        ));
    }
    if let Safety::Unsafe(token) = &sig.safety {
        let message = "an `unsafe fn` cannot be offloaded: what its caller promises may no longer \
                       hold when the task runs\ncall it from a safe function, and offload that";
        return Err(Error::new_spanned(token, message));
    }
    if let Some(abi) = &sig.abi {
        let message = "an `extern fn` cannot be offloaded: foreign code cannot use its handle\n\
                       move the body to a Rust function, and offload that";
        return Err(Error::new_spanned(abi, message));
    }
    Ok(())
}

fn check_output(form: &Form, output: &Type) -> Result<()> {
    if let Type::Never(never) = types::bare(output) {
        let message = "a function that never returns would keep its worker for good\n\
                       give it a thread of its own with `std::thread::spawn`, or return `()` \
                       once `is_cancelled()`";
        return Err(Error::new_spanned(never, message));
    }
    if !form.is_async() && types::is_future(output) {
        let message = "this function only makes a future, so its work would still run on the \
                       caller\nwrite it as an `async fn`";
        return Err(Error::new_spanned(output, message));
    }
    if let Some(borrow) = Borrows::of(output).short {
        let message = "the result cannot hold a borrow, because it outlives the task\n\
                       return an owned value, such as `String` for `&str`, or a `&'static`";
        return Err(Error::new_spanned(borrow, message));
    }
    Ok(())
}

fn check_options(options: &Options, form: &Form, arguments: &[Argument]) -> Result<()> {
    if let Some(span) = options.skip {
        let message = "`skip` stands alone, on a function of an `impl` block that has \
                       `#[offload]`\nremove the other options, or this attribute";
        return Err(Error::new(span, message));
    }
    if !form.is_async() {
        if let Some(flag) = options.nonblocking.as_ref().filter(|flag| flag.value) {
            let message = "`nonblocking` is for an `async fn`: add `async`, or remove the option";
            return Err(Error::new(flag.span, message));
        }
        if let Some((span, _)) = options.report {
            let message = "this option is for an `async fn`; a plain `fn` reports the executor's \
                           failure through its handle\nadd `async`, or remove the option";
            return Err(Error::new(span, message));
        }
    }
    for name in &options.clone {
        let problem = match arguments
            .iter()
            .find(|argument| argument.name() == Some(name))
        {
            Some(Argument {
                passing: Passing::Copied(_),
                ..
            }) => continue,
            Some(_) => format!("`{name}` needs no copy: remove it from `clone(..)`"),
            None => {
                format!("no parameter is named `{name}`: `clone(..)` lists borrowed parameters")
            }
        };
        return Err(Error::new(name.span(), problem));
    }
    Ok(())
}

fn check_state(plan: &Plan) -> Result<()> {
    let mut states = plan.states().map(|(_, state)| state);
    let Some(state) = states.next() else {
        return Ok(());
    };
    if let Some(second) = states.next() {
        let message = "a worker has one state: put both values in one struct, and take that";
        return Err(Error::new_spanned(second, message));
    }
    if plan.is_nonblocking() {
        let message = "a `nonblocking` body has no worker of its own, so it has no `#[state]`\n\
                       remove `nonblocking`, or pass the value as an argument";
        return Err(Error::new_spanned(state, message));
    }
    let generics = &plan.function.sig.generics;
    if types::mentions(state, |name| {
        name == "Self" || name == "impl" || generics.type_params().any(|param| param.ident == *name)
    }) {
        let message = "the type of a `#[state]` is checked at start-up, so it cannot be generic \
                       or `Self`: write the type that `worker_state` makes";
        return Err(Error::new_spanned(state, message));
    }
    Ok(())
}
