//! JSON Lines and CSV sinks. They are only ever added to.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use sitesheaf_engine::Fatal;

use super::{Columns, Item, Target, cell};
use crate::file_error;
use crate::folder::views::ledger::as_text;

pub struct TextFile {
    path: PathBuf,
    out: BufWriter<File>,
    /// `None` for JSON Lines.
    columns: Option<Columns>,
}

impl TextFile {
    /// Keeps the file's first `length` bytes.
    pub fn open(path: &Path, length: u64, columns: Option<Columns>) -> Result<Self, Fatal> {
        let open = || {
            let mut file = File::options().read(true).append(true).create(true).open(path)?;
            file.try_lock().map_err(|_| io::Error::other("it is in use by another run or sink"))?;
            file.set_len(length)?;
            if let Some(names) = columns.as_ref().map(Columns::names) {
                if length == 0 {
                    file.write_all(&csv_row(names.into_iter())?)?;
                } else if *csv::Reader::from_reader(&file).headers()? != *names {
                    return Err(io::Error::other(format!(
                        "its columns are not {}",
                        names.join(",")
                    )));
                }
            }
            let mut last = *b"\n";
            if length > 0 {
                file.seek(SeekFrom::End(-1)).and_then(|_| file.read_exact(&mut last))?;
            }
            file.write_all(if last == *b"\n" { b"" } else { b"\n" })?;
            Ok(BufWriter::with_capacity(64 << 10, file))
        };
        Ok(Self {
            path: path.into(),
            out: open().map_err(|error| file_error(path, error))?,
            columns,
        })
    }

    fn write(&mut self, item: &Item) -> io::Result<()> {
        let Some(columns) = &self.columns else {
            serde_json::to_writer(&mut self.out, item)?;
            return self.out.write_all(b"\n");
        };
        for row in columns.rows(item) {
            self.out
                .write_all(&csv_row(row.into_iter().map(|it| cell(it).unwrap_or_default()))?)?;
        }
        Ok(())
    }
}

fn csv_row(cells: impl Iterator<Item = String>) -> io::Result<Vec<u8>> {
    let mut csv = csv::WriterBuilder::new().buffer_capacity(1 << 10).from_writer(Vec::new());
    csv.write_record(cells.map(|text| as_text(text.as_bytes()).into_owned()))?;
    csv.into_inner().map_err(csv::IntoInnerError::into_error)
}

impl Target for TextFile {
    fn put(&mut self, item: &Item) -> Result<(), Fatal> {
        self.write(item).map_err(|error| file_error(&self.path, error))
    }

    fn flush(&mut self) -> Result<u64, Fatal> {
        let flushed = self.out.flush().and_then(|()| self.out.get_ref().metadata());
        flushed.map(|file| file.len()).map_err(|error| file_error(&self.path, error))
    }
}
