//! Reading a file into documents.

use std::error::Error;
use std::path::Path;

use config::{File, FileFormat, FileStoredFormat, Format, Map, Source, Value, ValueKind};
use yaml_rust2::{Yaml, YamlLoader};

use super::entry::Document;

type Table = Map<String, Value>;
type BoxError = Box<dyn Error + Send + Sync>;

/// A format whose files are lists of documents. `config`'s own YAML allows only one, and no `<<`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Syntax {
    Single(FileFormat),
    Yaml,
}

const DOCUMENTS: &str = "documents";

impl Syntax {
    pub(super) fn of(path: &Path) -> Option<Self> {
        let extension = path.extension()?.to_str()?.to_lowercase();
        let (toml, json) = (FileFormat::Toml, FileFormat::Json);
        [Self::Single(toml), Self::Single(json), Self::Yaml]
            .into_iter()
            .find(|syntax| syntax.file_extensions().contains(&extension.as_str()))
    }
}

impl FileStoredFormat for Syntax {
    fn file_extensions(&self) -> &'static [&'static str] {
        match self {
            Self::Single(format) => format.file_extensions(),
            Self::Yaml => &["yaml", "yml"],
        }
    }
}

impl Format for Syntax {
    fn parse(&self, uri: Option<&String>, text: &str) -> Result<Table, BoxError> {
        // This is also what a reload sees of a file that is being written.
        if text.trim().is_empty() {
            return Err(
                "the file is empty; write its settings, or a comment if it has none".into(),
            );
        }
        if text.contains('\0') {
            return Err("the file is not UTF-8 text; save it as UTF-8".into());
        }
        let documents: Vec<Value> = match self {
            Self::Single(format) => vec![format.parse(uri, text)?.into()],
            Self::Yaml => YamlLoader::load_from_str(text)?
                .into_iter()
                .map(from_yaml)
                .collect(),
        };
        Ok(Table::from([(DOCUMENTS.into(), documents.into())]))
    }
}

fn from_yaml(node: Yaml) -> Value {
    match node {
        Yaml::String(text) | Yaml::Real(text) => text.into(),
        Yaml::Integer(number) => number.into(),
        Yaml::Boolean(flag) => flag.into(),
        Yaml::Array(items) => Vec::from_iter(items.into_iter().map(from_yaml)).into(),
        Yaml::Hash(mut pairs) => {
            let merged = match pairs.remove(&Yaml::String("<<".into())) {
                Some(Yaml::Array(several)) => several,
                one => Vec::from_iter(one),
            };
            // A mapping's own keys win over merged ones, and earlier merged ones over later.
            let merged = merged.into_iter().rev().map(from_yaml);
            let mut table: Table = merged.flat_map(Value::into_table).flatten().collect();
            let own = pairs.into_iter();
            table.extend(own.map(|(key, value)| (from_yaml(key).to_string(), from_yaml(value))));
            table.into()
        }
        Yaml::Null | Yaml::Alias(_) | Yaml::BadValue => ValueKind::Nil.into(),
    }
}

/// The file's documents, or a sentence that names it and what is wrong with it.
pub(super) fn read(path: &Path) -> Result<Vec<Document>, String> {
    let origin = path.display().to_string();
    let documents = |path: &Path| -> Result<_, BoxError> {
        if !path.try_exists()? || path.is_dir() {
            return Err("there is no such file; create it, or correct the path".into());
        }
        let syntax = Syntax::of(path)
            .ok_or("the format is unknown; use a .toml, .yaml, .yml or .json file")?;
        let name = path.to_str().ok_or("the path is not Unicode; rename it")?;
        let mut parsed = File::new(name, syntax).collect().map_err(cause)?;
        let documents = parsed.remove(DOCUMENTS).unwrap_or_default().into_array()?;
        let documents = documents.into_iter().filter_map(|root| match root.kind {
            ValueKind::Table(table) => Some(Ok(Document::new(&origin, table))),
            ValueKind::Nil => None,
            _ => Some(Err(
                "the file holds no keys; write `key: value` lines".into()
            )),
        });
        documents.collect()
    };
    documents(path).map_err(|error| format!("{origin}: {}", error.to_string().trim_end()))
}

/// Leaves out the library's own words for the file.
fn cause(error: config::ConfigError) -> BoxError {
    match error {
        config::ConfigError::FileParse { cause, .. } => cause,
        other => other.into(),
    }
}
