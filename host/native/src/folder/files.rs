//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use sitesheaf_engine::Fatal;

use super::STATE_DIR;
use crate::file_error;

/// Writes one folder's files, one at a time, by way of a scratch file in its state folder.
pub struct Files {
    folder: PathBuf,
    scratch: PathBuf,
    #[cfg(target_os = "linux")]
    handle: Option<File>,
}

impl Files {
    pub fn new(folder: &Path) -> Self {
        Self {
            folder: folder.into(),
            scratch: folder.join(STATE_DIR).join("partial"),
            #[cfg(target_os = "linux")]
            handle: File::open(folder).ok(),
        }
    }

    pub fn write(&self, name: &str, content: &str) -> Result<(), Fatal> {
        #[cfg(target_os = "linux")]
        if self.link_new(name, content).is_some() {
            return Ok(());
        }
        self.write_with(name, |file| file.write_all(content.as_bytes()))
    }

    /// Fills a file that has no name and then names it, which takes a third less time than a rename.
    /// It fails where the name is taken or its folder is missing, and on some kernels and file systems.
    #[cfg(target_os = "linux")]
    fn link_new(&self, name: &str, content: &str) -> Option<()> {
        use std::os::fd::AsRawFd;

        use rustix::fs::{AtFlags, CWD, OFlags, linkat, openat};

        let (folder, flags) =
            (self.handle.as_ref()?, OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC);
        let mut file = File::from(openat(folder, ".", flags, 0o666.into()).ok()?);
        file.write_all(content.as_bytes()).ok()?;
        // Before Linux 6.10, only root may link a descriptor directly.
        let by_path = |_| {
            let path = format!("/proc/self/fd/{}", file.as_raw_fd());
            linkat(CWD, path, folder, name, AtFlags::SYMLINK_FOLLOW)
        };
        linkat(&file, "", folder, name, AtFlags::EMPTY_PATH).or_else(by_path).ok()
    }

    pub fn write_with(
        &self,
        name: &str,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Fatal> {
        let path = self.folder.join(name);
        let place = || {
            let mut file = BufWriter::with_capacity(64 << 10, File::create(&self.scratch)?);
            fill(&mut file)?;
            drop(file.into_inner()?);
            if let Some((folder, _)) = name.rsplit_once('/') {
                fs::create_dir_all(self.folder.join(folder))?;
            }
            fs::rename(&self.scratch, &path)
        };
        place().map_err(|error| {
            // On a full disk, this is the room that the state needs to close.
            let _ = fs::remove_file(&self.scratch);
            file_error(&path, error)
        })
    }

    pub fn append(&self, name: &str, text: &str) -> Result<(), Fatal> {
        let path = self.folder.join(name);
        let file = File::options().append(true).create(true).open(&path);
        file.and_then(|mut file| file.write_all(text.as_bytes()))
            .map_err(|error| file_error(&path, error))
    }

    /// Gives nothing for a page that has no file, or whose file the user has deleted.
    pub fn read(&self, name: &str) -> Result<Option<String>, Fatal> {
        let path = self.folder.join(name);
        match fs::read_to_string(&path) {
            Err(error) if name.is_empty() || error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) if error.kind() == io::ErrorKind::InvalidData => Err(Fatal::Other(format!(
                "{} is no longer UTF-8: delete it, and --resume fetches it again",
                path.display()
            ))),
            read => read.map(Some).map_err(|error| file_error(&path, error)),
        }
    }

    pub fn remove(&self, name: &str) -> Result<(), Fatal> {
        let path = self.folder.join(name);
        match fs::remove_file(&path) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(file_error(&path, error)),
            _ => Ok(()),
        }
    }

    /// Whether the absolute `path` is the folder's file of this name.
    pub fn is(&self, name: &str, path: &Path) -> bool {
        std::path::absolute(self.folder.join(name)).is_ok_and(|own| own == path)
    }

    pub fn has_content(&self, name: &str) -> bool {
        self.folder.join(name).metadata().is_ok_and(|file| file.len() > 0)
    }
}
