//! Writes a job's pages, only into new folders under the one that the user chose.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde_json::json;
use sitesheaf::engine::publish::paths;
use sitesheaf::{Fatal, file_error};
use sitesheaf_api::Api;
use sitesheaf_api::types::Document;
use url::Url;

use super::{Fault, Reply, jobs};
use crate::terminal::counted;

const INDEX: &str = "index.jsonl";

/// The configured folder.
#[derive(Clone)]
pub struct Shelf(PathBuf);

impl Shelf {
    pub fn open(path: &Path) -> Result<Self, Fatal> {
        let whole = fs::create_dir_all(path).and_then(|()| std::path::absolute(path));
        whole.map(Self).map_err(|error| file_error(path, error))
    }

    pub(super) async fn save(&self, api: &Api, id: &str, name: Option<&str>) -> Reply {
        let job = api.job(id).await?;
        if job.completed == 0 {
            return Err(format!("there are no pages to save. {}", jobs::line(&job)).into());
        }
        let (folder, site) = (self.new_folder(name.unwrap_or(&job.id))?, Url::parse(&job.url)?);
        let mut written = 0;
        while written < job.completed {
            let (_, mut pages) = jobs::pages(api, id, written).await?;
            // A running job is saved as it stood when the call began.
            pages.truncate((job.completed - written) as usize);
            written += pages.len().max(1) as u64;
            let (to, site) = (folder.clone(), site.clone());
            let done = tokio::task::spawn_blocking(move || write(&to, &site, &pages)).await?;
            done.map_err(|error| file_error(&folder, error))?;
        }
        let (count, folder, line) = (counted(written, "page"), folder.display(), jobs::line(&job));
        Ok(format!("Wrote {count} to {folder}. {INDEX} there lists each file and its URL.\n{line}"))
    }

    /// Since the folder is new, nothing in it can be overwritten or be a link to elsewhere.
    fn new_folder(&self, name: &str) -> Result<PathBuf, Fault> {
        // A leading dot also rules out `..`, and folders such as `.git` that other programs obey.
        let is_plain = |part: &str| {
            !part.is_empty()
                && !part.starts_with('.')
                && !part.contains(|c: char| c.is_control() || matches!(c, '\\' | ':'))
        };
        let name = name.strip_suffix('/').unwrap_or(name);
        if !name.split('/').all(is_plain) {
            return Err("`folder` must be a relative path such as docs/v2, inside the configured \
                folder, with no part that starts with a dot"
                .into());
        }
        let (mut path, mut is_new) = (self.0.clone(), false);
        for part in name.split('/') {
            path.push(part);
            is_new = match fs::create_dir(&path) {
                Ok(()) => true,
                Err(error) if error.kind() == ErrorKind::AlreadyExists => false,
                Err(error) => return Err(file_error(&path, error).into()),
            };
            if !path.symlink_metadata()?.is_dir() {
                return Err(format!("{part} is a link or a file: choose another `folder`").into());
            }
        }
        if !is_new {
            return Err(format!("{name} already exists: choose a new `folder`").into());
        }
        Ok(path)
    }
}

fn write(folder: &Path, site: &Url, pages: &[Document]) -> io::Result<()> {
    let mut index = File::options().append(true).create(true).open(folder.join(INDEX))?;
    for page in pages {
        let url = page.metadata.source_url.as_deref().unwrap_or_default();
        for name in paths::candidates(&Url::parse(url).map_err(io::Error::other)?, site.host_str())
        {
            let path = folder.join(&name);
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            let mut file = match File::create_new(path) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => continue,
                file => file?,
            };
            file.write_all(page.markdown.as_deref().unwrap_or_default().as_bytes())?;
            let mut entry = json!({ "file": name, "url": url, "title": jobs::title(page) });
            if let Some(to) = jobs::redirected_to(page) {
                entry["redirected_to"] = to.into();
            }
            index.write_all(format!("{entry}\n").as_bytes())?;
            break;
        }
    }
    Ok(())
}
