//! Every HTML page among the public test files.

#[path = "../../../../tests/support/data.rs"]
mod data;

use std::io::Read;
use std::path::PathBuf;

pub fn all() -> impl Iterator<Item = (PathBuf, Vec<u8>)> {
    let sets = ["wcxb", "pages-defuddle", "pages-packaged", "pages-readability"];
    let mut unvisited = Vec::from(sets.map(data::folder));
    std::iter::from_fn(move || {
        loop {
            let path = unvisited.pop()?;
            if path.is_dir() {
                unvisited.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
            } else if path.to_string_lossy().contains(".html") {
                let mut bytes = std::fs::read(&path).unwrap();
                if path.extension().is_some_and(|extension| extension == "gz") {
                    let packed = std::mem::take(&mut bytes);
                    flate2::read::GzDecoder::new(&packed[..]).read_to_end(&mut bytes).unwrap();
                }
                return Some((path, bytes));
            }
        }
    })
}
