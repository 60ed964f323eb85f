//! Each URL's result, for commands that print theirs.

use std::path::Path;

use rusqlite::{Connection, OptionalExtension, Row};
use serde::Serialize;
use serde_json::value::RawValue;
use sitesheaf_engine::Fatal;

use crate::folder::state::{self, Json, Sql};

const QUERY: &str = "
    SELECT url, json, error FROM urls LEFT JOIN failures USING (number) LEFT JOIN records USING (number)
    WHERE wanted AND (error IS NOT NULL OR EXISTS (SELECT 1 FROM pages WHERE pages.number = urls.number AND due = 0))";

/// One line of `batch` or `records.jsonl`.
#[derive(Debug, Serialize)]
pub struct UrlResult {
    pub url: String,
    /// Records, or a batch's text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

pub struct Results(Connection);

impl Results {
    pub fn open(folder: &Path) -> Result<Self, Fatal> {
        state::open_to_read(folder).map(Self)
    }

    pub fn get(&self, url: &str) -> Result<Option<UrlResult>, Fatal> {
        let mut query = self.0.prepare_cached(&format!("{QUERY} AND url = ?")).sql()?;
        query.query_row([url], read).optional().sql()
    }

    /// In the order of `urls.txt`.
    pub fn for_each<E: From<Fatal>>(
        &self,
        mut each: impl FnMut(UrlResult) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut query = self.0.prepare(&format!("{QUERY} ORDER BY number")).sql()?;
        query.query_map([], read).sql()?.try_for_each(|result| each(result.sql()?))
    }
}

pub(super) fn read(row: &Row<'_>) -> rusqlite::Result<UrlResult> {
    let (url, data, error): (_, Option<Json<_>>, _) = row.try_into()?;
    Ok(UrlResult { url, data: data.map(|Json(data)| data), error })
}
