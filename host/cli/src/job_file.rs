//! A JSON job file, read key by key so that each fault names its place.

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use sitesheaf::engine::Fatal;
use sitesheaf::read_text;

pub struct JobFile {
    path: PathBuf,
    pub rest: Map<String, Value>,
}

impl JobFile {
    pub fn read(path: &Path) -> Result<Self, Fatal> {
        let text = read_text(path)?;
        let bad = |error: serde_json::Error| {
            let line = text.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
            let advice = match () {
                () if error.to_string().starts_with("invalid escape") => ": write each \\ as \\\\",
                () if line.contains(['“', '”', '‘', '’']) => ": use straight quotes",
                () => "",
            };
            Fatal::Usage(format!("{}: bad JSON: {error}{advice}", path.display()))
        };
        Ok(Self { path: path.into(), rest: serde_json::from_str(&text).map_err(bad)? })
    }

    /// A key that is `null` counts as missing.
    pub fn take<T: DeserializeOwned>(&mut self, key: &str) -> Result<Option<T>, Fatal> {
        let value = self.rest.remove(key).unwrap_or_default();
        serde_json::from_value(value).map_err(|error| self.fault(format_args!("`{key}`: {error}")))
    }

    pub fn require<T: DeserializeOwned>(&mut self, key: &str) -> Result<T, Fatal> {
        self.take(key)?.ok_or_else(|| self.fault(format_args!("`{key}` is missing")))
    }

    /// One string stands for a list of one.
    pub fn list(&mut self, key: &str) -> Result<Vec<String>, Fatal> {
        if self.rest.get(key).is_some_and(Value::is_string) {
            return self.require(key).map(|one| vec![one]);
        }
        self.take(key).map(Option::unwrap_or_default)
    }

    pub fn refuse_rest(&self) -> Result<(), Fatal> {
        self.rest
            .keys()
            .next()
            .map_or(Ok(()), |key| Err(self.fault(format_args!("unknown key `{key}`"))))
    }

    pub fn fault(&self, what: impl std::fmt::Display) -> Fatal {
        Fatal::Usage(format!("{}: {what}", self.path.display()))
    }
}
