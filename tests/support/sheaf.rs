//! Runs the binary in a scratch folder, and reads what it wrote.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

/// The flags that keep a job in its folder, and in a store.
pub const PLACES: [&str; 2] = ["", "--state sqlite:jobs.db --name job"];

pub struct Scratch(tempfile::TempDir);

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub type Row = BTreeMap<String, String>;

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// `line` is split as a shell would, and `sheaf` in it is the binary under test.
    pub fn spawn(&self, line: &str) -> Child {
        let mut words = shlex::split(line).unwrap().into_iter().map(|word| match word.as_str() {
            "sheaf" => env!("CARGO_BIN_EXE_sheaf").into(),
            _ => word,
        });
        let mut command = Command::new(words.next().unwrap());
        for name in ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"] {
            command.env_remove(name).env_remove(name.to_lowercase());
        }
        command.env("SHEAF_CACHE_DIR", env!("CARGO_TARGET_TMPDIR")).current_dir(self.0.path());
        command.args(words).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command.spawn().unwrap()
    }

    pub fn run(&self, line: &str) -> Ran {
        self.pipe("", line)
    }

    pub fn pipe(&self, input: impl AsRef<[u8]>, line: &str) -> Ran {
        let mut child = self.spawn(line);
        child.stdin.take().unwrap().write_all(input.as_ref()).unwrap();
        Ran::of(child)
    }

    pub fn csv(&self, name: &str) -> Vec<Row> {
        let text = self.read(name);
        csv::Reader::from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect()
    }

    /// One column of a ledger, by the path of each row's URL.
    pub fn by_path(&self, name: &str, column: &str) -> BTreeMap<String, String> {
        let path = |row: &Row| format!("/{}", row["url"].splitn(4, '/').nth(3).unwrap());
        self.csv(name).iter().map(|row| (path(row), row[column].clone())).collect()
    }

    pub fn errors(&self) -> BTreeMap<String, String> {
        self.by_path("out/failures.csv", "error")
    }

    /// Each saved page's text, by the path of its URL.
    pub fn pages(&self, folder: &str) -> BTreeMap<String, String> {
        let files = self.by_path(&format!("{folder}/manifest.csv"), "file");
        files
            .into_iter()
            .map(|(path, file)| (path, self.read(&format!("{folder}/{file}"))))
            .collect()
    }

    pub fn json_lines(&self, name: &str) -> Vec<serde_json::Value> {
        self.read(name).lines().map(|line| line.parse().unwrap()).collect()
    }

    /// Runs a command until it has written this many pages to `out`, and kills it.
    pub fn kill_at(&self, files: usize, line: &str) {
        let mut child = self.spawn(line);
        wait_until(|| self.markdown_files("out") >= files || child.try_wait().unwrap().is_some());
        assert!(self.markdown_files("out") >= files, "{:?}", Ran::of(child));
        child.kill().unwrap();
        child.wait().unwrap();
    }

    pub fn markdown_files(&self, folder: &str) -> usize {
        let entries = fs::read_dir(self.path(folder)).into_iter().flatten().flatten();
        entries.filter(|entry| entry.file_name().to_string_lossy().ends_with(".md")).count()
    }
}

impl Ran {
    pub fn of(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no {text:?} in {:?}", self.stderr);
        self
    }

    /// Fails with one line that holds `cause`.
    #[track_caller]
    pub fn refuses(self, code: i32, cause: &str) {
        assert_eq!(self.stderr.lines().count(), 1, "{}", self.stderr);
        self.exits(code).says(cause);
    }
}

#[track_caller]
pub fn wait_until(mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(120), "it never happened");
        thread::sleep(Duration::from_millis(2));
    }
}
