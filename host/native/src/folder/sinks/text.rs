//! JSON Lines and CSV sinks. They are only ever added to, since other jobs may share them.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use serde_json::Value;
use sitesheaf_engine::Fatal;
use xxhash_rust::xxh3::xxh3_64;

use super::{Columns, Item, Target, cell};
use crate::folder::views::ledger::as_text;
use crate::{UrlResult, file_error};

pub struct TextFile {
    path: PathBuf,
    out: BufWriter<File>,
    /// `None` for JSON Lines.
    columns: Option<Columns>,
    /// Where the part of the file starts that a killed run may have written without recording it.
    /// Results are held against it, until one differs.
    unrecorded: Option<u64>,
    /// After one has, where the other rows of that part start, by the hashes of their first lines. An export
    /// meets its results in another order once failures have been retried.
    out_of_order: HashMap<u64, u64>,
}

impl TextFile {
    /// `recorded` is the file's length when this job last finished writing to it.
    pub fn open(path: &Path, recorded: u64, columns: Option<Columns>) -> Result<Self, Fatal> {
        let open = || {
            let mut file = File::options().read(true).append(true).create(true).open(path)?;
            file.try_lock().map_err(|_| io::Error::other("it is in use by another run or sink"))?;
            if let Some(names) = columns.as_ref().map(Columns::names) {
                if file.metadata()?.len() == 0 {
                    file.write_all(&csv_row(names.into_iter())?)?;
                    return Ok((file, None));
                } else if *csv::Reader::from_reader(&file).headers()? != *names {
                    return Err(io::Error::other(format!(
                        "its columns are not {}: move it away, or name another sink",
                        names.join(",")
                    )));
                }
            }
            Ok((file, Some(recorded)))
        };
        let (file, unrecorded) = open().map_err(|error| file_error(path, error))?;
        Ok(Self {
            path: path.into(),
            out: BufWriter::with_capacity(64 << 10, file),
            columns,
            unrecorded,
            out_of_order: HashMap::new(),
        })
    }

    fn render(&self, item: &Item) -> io::Result<Vec<u8>> {
        let Some(columns) = &self.columns else {
            return Ok((serde_json::to_string(item)? + "\n").into());
        };
        csv_rows(columns.rows(item))
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        if let Some(start) = self.unrecorded.take() {
            let there = self.read(start, bytes.len())?;
            if there == bytes {
                self.unrecorded = Some(start + bytes.len() as u64);
                return Ok(());
            }
            if let Some(rest) = bytes.strip_prefix(&*there).filter(|_| !there.is_empty()) {
                return self.out.write_all(rest);
            }
            self.note_rows(start)?;
            let last = self.read(self.out.get_ref().metadata()?.len().saturating_sub(1), 1)?;
            self.out.write_all(if matches!(last[..], [] | [b'\n']) { b"" } else { b"\n" })?;
        }
        let first_line = || bytes.split(|byte| *byte == b'\n').next().unwrap_or_default();
        if !self.out_of_order.is_empty()
            && let Some(start) = self.out_of_order.remove(&xxh3_64(first_line()))
            && self.read(start, bytes.len())? == bytes
        {
            return Ok(());
        }
        self.out.write_all(bytes)
    }

    fn read(&self, start: u64, length: usize) -> io::Result<Vec<u8>> {
        let (mut file, mut bytes) = (self.out.get_ref(), Vec::new());
        file.seek(SeekFrom::Start(start))?;
        file.take(length as u64).read_to_end(&mut bytes).map(|_| bytes)
    }

    fn note_rows(&mut self, mut start: u64) -> io::Result<()> {
        let mut file = self.out.get_ref();
        file.seek(SeekFrom::Start(start))?;
        for line in BufReader::new(file).split(b'\n') {
            let line = line?;
            if ["{", "http", "\"http"].iter().any(|it| line.starts_with(it.as_bytes())) {
                self.out_of_order.entry(xxh3_64(&line)).or_insert(start);
            }
            start += line.len() as u64 + 1;
        }
        Ok(())
    }
}

/// Records as they are now, so with no column of changes.
pub struct Table(Columns);

impl Table {
    pub fn start(fields: &[String], out: &mut dyn Write) -> io::Result<Self> {
        let columns = Columns(Some(fields.into()));
        out.write_all(&csv_row(columns.names_after(&["url"]).into_iter())?).map(|()| Self(columns))
    }

    pub fn add(&self, result: UrlResult, out: &mut dyn Write) -> io::Result<()> {
        let rows = self.0.record_rows(&[result.url.into()], result.data.as_deref(), 0);
        out.write_all(&csv_rows(rows)?)
    }
}

fn csv_rows(rows: Vec<Vec<Value>>) -> io::Result<Vec<u8>> {
    let text = |row: Vec<_>| csv_row(row.into_iter().map(|it| cell(it).unwrap_or_default()));
    Ok(rows.into_iter().map(text).collect::<io::Result<Vec<_>>>()?.concat())
}

fn csv_row(cells: impl Iterator<Item = String>) -> io::Result<Vec<u8>> {
    let mut csv = csv::WriterBuilder::new().buffer_capacity(1 << 10).from_writer(Vec::new());
    csv.write_record(cells.map(|text| as_text(text.as_bytes()).into_owned()))?;
    csv.into_inner().map_err(csv::IntoInnerError::into_error)
}

impl Target for TextFile {
    fn put(&mut self, item: Item) -> Result<(), Fatal> {
        self.render(&item)
            .and_then(|bytes| self.write(&bytes))
            .map_err(|error| file_error(&self.path, error))
    }

    fn flush(&mut self) -> Result<u64, Fatal> {
        let flushed = self.out.flush().and_then(|()| self.out.get_ref().metadata());
        flushed
            .map(|file| self.unrecorded.unwrap_or(file.len()))
            .map_err(|error| file_error(&self.path, error))
    }
}
