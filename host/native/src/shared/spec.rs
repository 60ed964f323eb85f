//! A job as its store holds it: with nothing that belongs to one machine, and with copies of its files.

use std::collections::BTreeSet;
use std::io::{Read, Seek, Write};
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use futures::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sitesheaf_engine::seam::{Body, Watcher};
use sitesheaf_engine::shared::{Definition, Phase};
use sitesheaf_engine::sources::Input;
use sitesheaf_engine::{Credentials, Failure, Fatal, Portable};
use tempfile::TempDir;
use url::Url;
use xxhash_rust::xxh3::Xxh3Default;

use super::{SharedJob, damaged};
use crate::{Access, Chain, Job, Needs, Opening, Source, file_error};

/// Small enough, in base64, for any store's item.
const PIECE_BYTES: u64 = 512 << 10;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spec {
    /// Each source that was a file or a list of pages stands here as `Stdin`.
    pub job: Job,
    /// Those sources, in order.
    pub lists: Vec<Upload>,
    pub plugins: Vec<Upload>,
    pub needs: Needs,
}

/// A file's content, in pieces among the store's lasting values.
#[derive(Clone, Serialize, Deserialize)]
pub struct Upload {
    digest: String,
    pieces: u64,
    names_origins: bool,
    /// It has exactly the pages, one a line, and is not read as a user's list would be.
    is_pages: bool,
}

/// What [`Access`] holds that every worker needs.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Secrets {
    credentials: Portable,
    named: BTreeSet<String>,
    proxy: Option<Url>,
    sinks: Vec<String>,
    queue: Option<String>,
}

impl Spec {
    pub fn read(definition: &Definition) -> Result<Self, Fatal> {
        serde_json::from_str(&definition.spec).map_err(damaged)
    }

    /// The files are not in the store yet.
    async fn of(job: &Job, access: &Access) -> Result<(Self, Vec<std::fs::File>), Fatal> {
        let mut job = Job { sinks: Vec::new(), record: Default::default(), ..job.clone() };
        (job.fetch.http_cache, job.fetch.max_age_secs, job.output.screenshots) = (None, 0, None);
        job.sources = job.sources.iter().map(|it| it.fitted_to(&job.fetch.render)).collect();
        let mut inputs = Vec::new();
        for source in job.sources.iter_mut().filter(|it| !matches!(it, Source::Url(_))) {
            inputs.push(std::mem::replace(source, Source::Stdin).open()?);
        }
        let list_count = inputs.len();
        for path in job.plugins.make_portable() {
            inputs.push(Source::File(path).open()?);
        }
        let (mut copies, mut files) = (Vec::new(), Vec::new());
        for input in inputs {
            let (copy, file) = spool(input).await?;
            copies.push(copy);
            files.push(file);
        }
        let plugins = copies.split_off(list_count);
        Ok((Self { job, lists: copies, plugins, needs: access.secrets() }, files))
    }

    /// What of it must be the same for all who give the job. A worker's concurrency is its own.
    fn difference(&self, stored: &Self) -> Option<String> {
        let [mut own, mut stored] = [json!(self), json!(stored)];
        for spec in [&mut own, &mut stored] {
            (spec["job"]["fetch"]["concurrency"], spec["job"]["track_changes"]) =
                Default::default();
        }
        first_difference(&own, &stored).map(|path| {
            match path.trim_start_matches(".job").trim_start_matches('.') {
                "lists" => "the URL list".into(),
                path => format!("`{}`", path.replace("needs.", "")),
            }
        })
    }
}

fn first_difference(own: &Value, other: &Value) -> Option<String> {
    match own.as_object().zip(other.as_object()) {
        Some((a, b)) => a
            .keys()
            .chain(b.keys())
            .find_map(|key| Some(format!(".{key}{}", first_difference(&own[key], &other[key])?))),
        None => (own != other).then(String::new),
    }
}

async fn spool(input: Input) -> Result<(Upload, std::fs::File), Fatal> {
    let is_pages = matches!(input, Input::Pages(_));
    let (name, mut body, names_origins): (_, Body, _) = match input {
        Input::Local { name, body, names_origins } => (name, body, names_origins),
        Input::Pages(urls) => {
            ("the job".into(), stream::iter([Ok(urls.join("\n").into())]).boxed(), true)
        }
        Input::Remote(_) | Input::RemoteOrPage(_) => unreachable!("a URL is stored as it is"),
    };
    let failed = |error| file_error(&std::env::temp_dir(), error);
    let (mut file, mut hash, mut length) =
        (tempfile::tempfile().map_err(failed)?, Xxh3Default::new(), 0);
    while let Some(chunk) = body.next().await {
        let chunk = chunk.map_err(|failure| Fatal::Other(format!("{name}: {failure}")))?;
        hash.update(&chunk);
        length += chunk.len() as u64;
        file.write_all(&chunk).map_err(failed)?;
    }
    file.rewind().map_err(failed)?;
    let digest = format!("{:032x}", hash.digest128());
    Ok((Upload { digest, pieces: length.div_ceil(PIECE_BYTES), names_origins, is_pages }, file))
}

impl SharedJob {
    /// Stores the job, or finds that the store has this very job. With `track_changes`, one that has
    /// finished begins a new round.
    pub(crate) async fn submit(
        &mut self,
        job: &Job,
        access: &Access,
        opening: Opening,
    ) -> Result<(), Fatal> {
        let (spec, files) = Spec::of(job, access).await?;
        let (store, mut status) =
            (self.store.jobs.clone(), self.store.jobs.status(&self.key()).await?);
        let is_rerun = opening.track_changes && !opening.resume;
        if status.take_if(|it| is_rerun && it.phase() == Phase::Finished).is_some() {
            if let Some(what) = spec.job.departure(&self.spec().await?.job, true) {
                return Err(self.is_taken(what));
            }
            self.absorb_earlier().await?;
            self.round += 1;
        }
        // A job whose sources could not be read has nothing worth keeping.
        if status.take_if(|it| it.phase() == Phase::Failed).is_some() {
            self.delete_round().await?;
        }
        if status.is_none() {
            for (copy, file) in spec.lists.iter().chain(&spec.plugins).zip(files) {
                self.upload(copy, file).await?;
            }
            if store.status(&self.key()).await?.is_none() {
                self.save_access("given", access).await?;
            }
        }
        let crawl = job.crawl();
        let definition = Definition {
            spec: json!(spec).to_string(),
            max_pages: crawl.and_then(|it| it.max_pages),
            by_levels: crawl.is_some_and(|it| it.max_depth.is_some()),
        };
        if let Some(what) =
            spec.difference(&Spec::read(&store.create(&self.key(), &definition).await?)?)
        {
            return Err(self.is_taken(&what));
        }
        match status {
            Some(_) => self.renew_secrets(access, opening.resume).await?,
            None => self.inherit_templates().await?,
        }
        if self.round > 1 {
            store.put("", &format!("round {}", self.name), Some(&self.round.to_string())).await?;
        }
        if opening.resume { self.resume(job).await } else { Ok(()) }
    }

    fn is_taken(&self, difference: &str) -> Fatal {
        Fatal::Usage(format!(
            "the store already has a job named {}, with a different configuration ({difference}): repeat its command, \
             join it with `sheaf worker`, or choose another --name",
            self.name
        ))
    }

    /// Other values in the headers or cookies may be a renewed token, or may be another job. Each
    /// machine may have its own password for the servers.
    async fn renew_secrets(&self, access: &Access, is_allowed: bool) -> Result<(), Fatal> {
        let stored = self.load_access("given").await?.credentials;
        if json!(stored.to_portable()) == json!(access.credentials.to_portable()) {
            return if is_allowed { self.save_access("given", access).await } else { Ok(()) };
        } else if !is_allowed {
            return Err(Fatal::Usage(format!(
                "the store already has a job named {}, with a different configuration (its headers, cookies or passwords): add --resume to replace them, or choose another --name",
                self.name
            )));
        }
        if let Some(mut listed) = self.find_access("listed").await? {
            listed.credentials.renew(&access.credentials);
            self.save_access("listed", &listed).await?;
        }
        self.save_access("given", access).await
    }

    fn piece_key(&self, copy: &Upload, piece: u64) -> String {
        format!("file {} {} {piece}", self.key(), copy.digest)
    }

    async fn upload(&self, copy: &Upload, file: std::fs::File) -> Result<(), Fatal> {
        for piece in 0..copy.pieces {
            let mut bytes = Vec::new();
            (&file)
                .take(PIECE_BYTES)
                .read_to_end(&mut bytes)
                .map_err(|it| file_error(&std::env::temp_dir(), it))?;
            self.store
                .jobs
                .put("", &self.piece_key(copy, piece), Some(&STANDARD.encode(bytes)))
                .await?;
        }
        Ok(())
    }

    pub(super) async fn input(&self, upload: &Upload) -> Result<Input, Fatal> {
        let (name, body) = ("the URL list".into(), self.download(upload));
        if !upload.is_pages {
            return Ok(Input::Local { name, body, names_origins: upload.names_origins });
        }
        let pieces: Vec<_> =
            body.try_collect().await.map_err(|it| Fatal::Other(format!("{name} is {it}")))?;
        Ok(Input::Pages(
            String::from_utf8_lossy(&pieces.concat()).lines().map(String::from).collect(),
        ))
    }

    fn download(&self, copy: &Upload) -> Body {
        let (job, copy) = (self.clone(), copy.clone());
        let pieces = stream::iter(0..copy.pieces).then(move |piece| {
            let (store, key) = (job.store.jobs.clone(), job.piece_key(&copy, piece));
            async move {
                let text = store
                    .get("", &key)
                    .await
                    .map_err(|fatal| Failure::Unreadable(fatal.to_string()))?;
                let bytes = text.and_then(|text| STANDARD.decode(text).ok());
                bytes
                    .map(Into::into)
                    .ok_or_else(|| Failure::Unreadable("the store has lost a part of it".into()))
            }
        });
        pieces.boxed()
    }

    pub(super) async fn plugins(
        &self,
        job: &Job,
        uploads: &[Upload],
        watcher: Arc<dyn Watcher>,
    ) -> Result<Arc<Chain>, Fatal> {
        let failed = |error| file_error(&std::env::temp_dir(), error);
        let (folder, mut plugins) =
            (TempDir::with_prefix("sheaf-").map_err(failed)?, job.plugins.clone());
        for (path, upload) in plugins.place_in(folder.path()).into_iter().zip(uploads) {
            let pieces: Vec<_> = self
                .download(upload)
                .try_collect()
                .await
                .map_err(|it| Fatal::Other(format!("a plugin is {it}")))?;
            std::fs::write(path, pieces.concat()).map_err(failed)?;
        }
        plugins.load(watcher).await
    }

    /// `stage` is `given`, or `listed` once the lists have added their origins and passwords.
    pub(super) async fn save_access(&self, stage: &str, access: &Access) -> Result<(), Fatal> {
        let Access { credentials, named, proxy, sinks, queue, .. } = access.clone();
        let secrets =
            json!(Secrets { credentials: credentials.to_portable(), named, proxy, sinks, queue })
                .to_string();
        self.store.jobs.put("", &format!("secrets {} {stage}", self.key()), Some(&secrets)).await
    }

    pub(super) async fn load_access(&self, stage: &str) -> Result<Access, Fatal> {
        self.find_access(stage).await?.ok_or_else(|| self.missing())
    }

    pub(super) async fn find_access(&self, stage: &str) -> Result<Option<Access>, Fatal> {
        let stored = self.store.jobs.get("", &format!("secrets {} {stage}", self.key())).await?;
        let Some(stored) = stored else { return Ok(None) };
        let Secrets { credentials, named, proxy, sinks, queue } =
            serde_json::from_str(&stored).map_err(damaged)?;
        let credentials = Credentials::from_portable(
            credentials,
            UNIX_EPOCH.elapsed().unwrap_or_default().as_secs(),
        );
        Ok(Some(Access { credentials, named, proxy, sinks, queue, ..Access::default() }))
    }

    pub(super) async fn delete_round(&self) -> Result<(), Fatal> {
        let store = &self.store.jobs;
        let spec = store.definition(&self.key()).await?.and_then(|it| Spec::read(&it).ok());
        let copies = spec.into_iter().flat_map(|spec| [spec.lists, spec.plugins]).flatten();
        let pieces =
            copies.flat_map(|copy| (0..copy.pieces).map(move |piece| self.piece_key(&copy, piece)));
        let keys: Vec<_> = pieces
            .chain(["given", "listed"].map(|stage| format!("secrets {} {stage}", self.key())))
            .collect();
        for key in keys {
            store.put("", &key, None).await?;
        }
        store.delete(&self.key()).await
    }
}
