//! `${NAME:default}` in a value, with Spring's rules: the name is a variable or another key.

use super::entry::{Document, Entry, Variables};

/// Placeholders that lead further than this are taken to refer to each other.
const MAX_DEPTH: usize = 16;

pub(super) struct Placeholders<'a> {
    variables: &'a Variables,
    documents: &'a [Document],
}

impl<'a> Placeholders<'a> {
    pub(super) fn new(variables: &'a Variables, documents: &'a [Document]) -> Self {
        Self {
            variables,
            documents,
        }
    }

    pub(super) fn expand(&self, text: &str) -> Result<String, String> {
        self.expand_within(text, MAX_DEPTH)
    }

    fn expand_within(&self, mut text: &str, depth: usize) -> Result<String, String> {
        let mut expanded = String::new();
        while let Some((before, after)) = text.split_once("${") {
            let deeper = depth
                .checked_sub(1)
                .ok_or("has placeholders that refer to each other; give one a value")?;
            let end = closing_brace(after).ok_or("has a `${` that is not closed; add the `}`")?;
            let inside = &after[..end];
            let (name, default) = inside
                .split_once(':')
                .map_or((inside, None), |(name, default)| (name, Some(default)));
            let value = self.lookup(name.trim()).or(default).ok_or_else(|| {
                format!(
                    "refers to {name:?}, which is neither a variable nor a key; \
                     set it, or give a default after a colon"
                )
            })?;
            expanded += before;
            expanded += &self.expand_within(value, deeper)?;
            text = &after[end + 1..];
        }
        Ok(expanded + text)
    }

    fn lookup(&self, name: &str) -> Option<&'a str> {
        // `app.pool-size` is also the variable `APP_POOL_SIZE` or `APP_POOLSIZE`.
        let shouted = name.to_uppercase().replace('.', "_");
        let spellings = [name, &shouted.replace('-', "_"), &shouted.replace('-', "")];
        let variable = spellings.iter().find_map(|name| self.variables.get(*name));
        // Capitals are matched exactly, so that `${WORKERS:8}` does not find some key `workers`.
        let is_meant = |entry: &&Entry| entry.place.key == name || name == name.to_lowercase();
        let mut latest_first = self.documents.iter().rev();
        let entry = latest_first.find_map(|document| document.get(name).filter(is_meant));
        variable
            .map(String::as_str)
            .or(entry.map(|entry| entry.content.text()))
    }
}

/// Where the brace that was opened just before `text` closes.
fn closing_brace(text: &str) -> Option<usize> {
    let mut open = 1_usize;
    text.find(|letter| {
        match letter {
            '{' => open += 1,
            '}' => open -= 1,
            _ => {}
        }
        open == 0
    })
}
