//! Keeps compiled components in the user's cache folder. Compiling takes seconds; loading, a
//! millisecond or two.

use std::cmp::Reverse;
use std::hash::{Hash, Hasher};
use std::io::{self, BufReader, Read, Write};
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

/// The file is mapped, since copying it takes longer than converting a page.
fn read(engine: &Engine, path: &Path) -> Option<Component> {
    let mut file = BufReader::with_capacity(64 << 10, fs::File::open(path).ok()?);
    let (mut hash, mut checksum) = (Xxh3::new(), [0; 8]);
    let length = file.get_ref().metadata().ok()?.len().checked_sub(checksum.len() as u64)?;
    io::copy(&mut file.by_ref().take(length), &mut hash).ok()?;
    file.read_exact(&mut checksum).ok().filter(|()| hash.digest().to_le_bytes() == checksum)?;
    // SAFETY: the file is in the user's own cache, and the checksum shows that it is what `write` stored
    // from `Component::serialize`. `write` replaces files and never changes one.
    unsafe {
        // Code cannot be mapped from a disk that is mounted `noexec`.
        let copied = |_| Component::deserialize(engine, fs::read(path)?);
        Component::deserialize_file(engine, path).or_else(copied).ok()
    }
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
