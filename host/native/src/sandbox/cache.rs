//! Keeps compiled components in the user's cache folder. Compiling takes seconds; loading, a
//! millisecond or two.

use std::cmp::Reverse;
use std::hash::{Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{env, fs};

use wasmtime::Engine;
use wasmtime::component::Component;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

/// Every build of a plugin leaves a file, of up to some tens of megabytes.
const MOST_FILES: usize = 24;

/// A cache that is missing, damaged or unwritable only costs time. `name` must tell apart the
/// ways in which one `wasm` is compiled.
pub fn load(
    engine: &Engine,
    name: &str,
    wasm: &[u8],
    compile: impl FnOnce() -> wasmtime::Result<Component>,
) -> wasmtime::Result<Component> {
    let mut key = Xxh3::new();
    key.update(wasm);
    engine.precompile_compatibility_hash().hash(&mut key);
    let path = folder().map(|folder| folder.join(format!("{name}-{:016x}.cwasm", key.finish())));
    if let Some(component) = path.as_deref().and_then(|path| read(engine, path)) {
        return Ok(component);
    }
    let component = compile()?;
    if let Some(path) = path {
        let _ = write(&path, &component.serialize()?);
    }
    Ok(component)
}

fn folder() -> Option<PathBuf> {
    let chosen = env::var_os("SHEAF_CACHE_DIR").map(PathBuf::from);
    chosen.or_else(|| Some(dirs::cache_dir()?.join("sitesheaf")))
}

fn read(engine: &Engine, path: &Path) -> Option<Component> {
    let file = fs::read(path).ok()?;
    let (code, checksum) = file.split_last_chunk()?;
    if xxh3_64(code) != u64::from_le_bytes(*checksum) {
        return None;
    }
    // SAFETY: the bytes are in the user's own cache, and the checksum shows that they are what
    // `write` stored from `Component::serialize`.
    unsafe { Component::deserialize(engine, code) }.ok()
}

fn write(path: &Path, code: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(code)?;
    file.write_all(&xxh3_64(code).to_le_bytes())?;
    file.persist(path)?;

    let files = fs::read_dir(folder)?.flatten().map(|entry| entry.path());
    let mut files: Vec<_> =
        files.filter(|it| it.extension().is_some_and(|it| it == "cwasm")).collect();
    files.sort_by_cached_key(|it| Reverse(it.metadata().and_then(|it| it.accessed()).ok()));
    files.iter().skip(MOST_FILES).try_for_each(fs::remove_file)
}
