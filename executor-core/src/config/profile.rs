//! Which files, and which documents in them, the active profiles bring in.

use std::iter::Peekable;
use std::path::{Path, PathBuf};

use config::FileStoredFormat;

use super::entry::{Document, Entry, Owner, Problems, Variables};
use super::file::{self, Syntax};
use super::placeholder::Placeholders;
use super::value::list;
use crate::log::{self, Level};

pub(super) const VARIABLE: &str = "OFFLOAD_PROFILE";

pub(super) struct Profiles<'a> {
    variables: &'a Variables,
    /// What code or [`VARIABLE`] asked for.
    chosen: Vec<String>,
    /// Those of `chosen` that no file has known so far, each with a file that it could have.
    unknown: Vec<(String, Option<PathBuf>)>,
}

impl<'a> Profiles<'a> {
    pub(super) fn new(from_code: &[String], variables: &'a Variables) -> Self {
        let chosen = listed(variables.get(VARIABLE))
            .unwrap_or_else(|| from_code.iter().flat_map(|names| list(names)).collect());
        Self {
            variables,
            unknown: chosen.iter().map(|name| (name.clone(), None)).collect(),
            chosen,
        }
    }

    /// The documents in force of the file at `path`, and then of its profiles' files.
    pub(super) fn documents(&mut self, path: &Path, problems: &mut Problems) -> Vec<Document> {
        let mut documents = read(path, problems);
        let is_named_springs = path.file_stem().is_some_and(|stem| stem == "application")
            && Syntax::of(path) == Some(Syntax::Yaml);
        let spring = is_named_springs || documents.iter().any(|it| it.owner.spring);
        let active = if spring {
            self.with_springs(&documents, problems)
        } else {
            self.chosen.clone()
        };
        for profile in &active {
            let candidates = files_for(path, profile);
            let found = candidates.iter().find(|path| path.exists());
            documents.extend(found.into_iter().flat_map(|path| read(path, problems)));
            let is_known = found.is_some() || documents.iter().any(|it| mentions(it, profile));
            self.unknown.retain_mut(|(name, file)| {
                if name == profile {
                    *file = candidates.first().cloned();
                }
                name != profile || !is_known
            });
        }
        let owner = Owner {
            spring: spring || documents.iter().any(|it| it.owner.spring),
            sectioned: documents.iter().any(|it| it.owner.sectioned),
        };
        documents.retain_mut(|document| {
            document.owner = owner;
            is_in_force(document, &active, problems)
        });
        for import in documents
            .iter()
            .filter_map(|it| it.get("spring.config.import"))
        {
            let place = &import.place;
            let warning =
                format!("{place} is not followed; give `config_file` any file that sets executors");
            log::write(Level::Warn, &warning);
        }
        documents
    }

    /// A profile that changes nothing is more likely misspelt than meant.
    pub(super) fn finish(self, problems: &mut Problems) {
        for (name, file) in self.unknown {
            problems.add(match file {
                Some(file) => format!(
                    "profile {name:?} has no file; create {}, or correct the name",
                    file.display()
                ),
                None => format!("profile {name:?} has no file, since `config_file` was not called"),
            });
        }
    }

    /// The active profiles, after the `spring.profiles` keys of a Spring application's main file.
    fn with_springs(&self, documents: &[Document], problems: &mut Problems) -> Vec<String> {
        let mut always = documents.to_vec();
        always.retain(|document| condition(document).is_none());
        let placeholders = Placeholders::new(self.variables, &always);
        let mut names = |key: &str| {
            let key = format!("spring.profiles.{key}");
            let variable = key.to_uppercase().replace('.', "_");
            listed(self.variables.get(&variable)).or_else(|| {
                let entry = always.iter().rev().find_map(|it| it.get(&key))?;
                let text = problems.check(&entry.place, placeholders.expand(entry.content.text()));
                listed(text.as_ref())
            })
        };
        let mut roots = names("include").unwrap_or_default();
        roots.extend(match self.chosen.as_slice() {
            [] => names("active").unwrap_or_default(),
            chosen => chosen.to_vec(),
        });
        if roots.is_empty() {
            roots = names("default").unwrap_or_else(|| vec!["default".into()]);
        }
        // Each profile is followed by the members of its group.
        let mut active = Vec::new();
        roots.reverse();
        while let Some(profile) = roots.pop() {
            if !active.contains(&profile) {
                let members = names(&format!("group.{profile}")).unwrap_or_default();
                roots.extend(members.into_iter().rev());
                active.push(profile);
            }
        }
        active
    }
}

fn listed(text: Option<&String>) -> Option<Vec<String>> {
    Some(Vec::from_iter(list(text?))).filter(|names| !names.is_empty())
}

fn read(path: &Path, problems: &mut Problems) -> Vec<Document> {
    let documents = file::read(path).map_err(|problem| problems.add(problem));
    documents.unwrap_or_default()
}

/// `app-prod.yml` and `app-prod.yaml`, for `app.yml`.
fn files_for(path: &Path, profile: &str) -> Vec<PathBuf> {
    let text = |part: Option<&std::ffi::OsStr>| part.unwrap_or_default().display().to_string();
    let (stem, own) = (text(path.file_stem()), text(path.extension()));
    let others = Syntax::of(path).map_or(&[][..], |syntax| syntax.file_extensions());
    let extensions = [own.as_str()].into_iter().chain(others.iter().copied());
    extensions
        .map(|extension| path.with_file_name(format!("{stem}-{profile}.{extension}")))
        .collect()
}

/// The profiles that a document is for. The second key is that of Spring Boot before 2.4.
fn condition(document: &Document) -> Option<&Entry> {
    let keys = ["spring.config.activate.on-profile", "spring.profiles"];
    let mut entries = keys.into_iter().filter_map(|key| document.get(key));
    entries.find(|entry| !entry.content.text().is_empty())
}

fn mentions(document: &Document, profile: &str) -> bool {
    let group = document.get(&format!("spring.profiles.group.{profile}"));
    let names = |entry: &Entry| tokens(entry.content.text()).any(|token| token == profile);
    group.is_some() || condition(document).is_some_and(names)
}

fn is_in_force(document: &Document, active: &[String], problems: &mut Problems) -> bool {
    let matches = condition(document).is_none_or(|entry| {
        let mut tokens = tokens(entry.content.text()).peekable();
        let matches = any_of(&mut tokens, active).filter(|_| tokens.next().is_none());
        let problem = "is not a profile expression; write one such as `prod & !eu`";
        problems.check(&entry.place, matches.ok_or(problem.into())) == Some(true)
    });
    let Some(platform) = document.get("spring.config.activate.on-cloud-platform") else {
        return matches;
    };
    let sections = [
        "spring.task.execution",
        "spring.threads",
        "offload",
        "executors",
    ];
    let is_ours = |entry: &Entry| sections.iter().any(|it| entry.within(it).is_some());
    if matches && document.entries.iter().any(is_ours) {
        let problem = "cannot be tested here; put that document's executors under a profile";
        problems.at(&platform.place, problem);
    }
    false
}

const OPERATORS: [char; 6] = ['!', '&', '|', ',', '(', ')'];

fn tokens(expression: &str) -> impl Iterator<Item = &str> {
    expression
        .split_inclusive(OPERATORS)
        .flat_map(|piece| {
            let (name, operator) = piece.split_at(piece.trim_end_matches(OPERATORS).len());
            [name.trim(), operator]
        })
        .filter(|token| !token.is_empty())
}

/// Evaluates a profile expression from its loosest operators down. `None` if it is malformed.
fn any_of<'t>(
    tokens: &mut Peekable<impl Iterator<Item = &'t str>>,
    active: &[String],
) -> Option<bool> {
    let (mut any, mut all) = (false, operand(tokens, active)?);
    while let Some(operator) = tokens.next_if(|token| ["&", "|", ","].contains(token)) {
        let next = operand(tokens, active)?;
        (any, all) = match operator {
            "&" => (any, all && next),
            _ => (any || all, next),
        };
    }
    Some(any || all)
}

fn operand<'t>(
    tokens: &mut Peekable<impl Iterator<Item = &'t str>>,
    active: &[String],
) -> Option<bool> {
    match tokens.next()? {
        "!" => operand(tokens, active).map(|matches| !matches),
        "(" => any_of(tokens, active).filter(|_| tokens.next() == Some(")")),
        operator if operator.starts_with(OPERATORS) => None,
        name => Some(active.iter().any(|profile| profile == name)),
    }
}
