//! Finds Chromium, and starts one that cannot outlive this process.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use sitesheaf_engine::Fatal;
use tempfile::TempDir;
use tokio::process::{ChildStdin, ChildStdout};

pub const ADVICE: &str = "install Chromium or Chrome (on Debian, `apt install chromium`), name it with --chromium PATH \
    or SHEAF_CHROMIUM, or give a running one with --cdp-url";
const NAMES: [&str; 8] = [
    "chromium",
    "chromium-browser",
    "chrome-headless-shell",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
];

/// Chromium speaks on descriptors 3 and 4, and exits when they close. So if this process is killed,
/// Chromium follows, and the shell, which is in a process group of its own, removes the profile.
const KEEPER: &str = r#"profile=$1; shift
exec 3<&0 4>&1 </dev/null >/dev/null
"$@" 2>"$profile/log" &
exec 3<&- 4>&-
wait; command -p sleep 1; command -p rm -rf "$profile"; kill -9 0"#;

const FLAGS: &str = "--headless --remote-debugging-pipe --no-startup-window --no-first-run --no-default-browser-check
    --disable-gpu --disable-dev-shm-usage --hide-scrollbars --mute-audio --password-store=basic --use-mock-keychain
    --disable-background-networking --disable-component-update --disable-sync --disable-quic --disable-breakpad
    --disable-extensions --disable-default-apps --disable-component-extensions-with-background-pages
    --disable-background-timer-throttling --disable-backgrounding-occluded-windows --disable-renderer-backgrounding
    --disable-hang-monitor --disable-back-forward-cache --disable-ipc-flooding-protection
    --force-webrtc-ip-handling-policy=disable_non_proxied_udp --webrtc-ip-handling-policy=disable_non_proxied_udp
    --disable-features=HttpsUpgrades,Translate,MediaRouter,OptimizationHints,PaintHolding,RenderDocument,\
    SpareRendererForSitePerProcess,WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,InitialWebUI,\
    WebUIReloadButton,PreloadTopChromeWebUI";
/// The browser reaches nothing by itself.
const NO_NAMES: &str = "--host-resolver-rules=MAP * ~NOTFOUND";

pub fn find(given: Option<&Path>) -> Result<PathBuf, Fatal> {
    let variable =
        std::env::var_os("SHEAF_CHROMIUM").filter(|it| !it.is_empty()).map(PathBuf::from);
    match given.map(PathBuf::from).or(variable) {
        Some(named) => {
            which::which(&named).map_err(|_| format!("{} is not a program", named.display()))
        }
        None => NAMES
            .iter()
            .find_map(|name| which::which(name).ok())
            .ok_or_else(|| "Chromium is not on the path".into()),
    }
    .map_err(|fault| Fatal::Other(format!("no browser: {fault}; {ADVICE}")))
}

/// Dropping it ends every process of the browser, and then removes its profile.
pub struct Process {
    keeper: Child,
    profile: TempDir,
}

impl Process {
    #[cfg(unix)]
    pub fn start(program: &Path) -> std::io::Result<(Self, ChildStdin, ChildStdout)> {
        use std::os::unix::process::CommandExt;
        let profile = TempDir::with_prefix("sheaf-chromium-")?;
        let mut command = Command::new("/bin/sh");
        command.args(["-c", KEEPER, "sh"]).arg(profile.path()).arg(program);
        command.args(FLAGS.split_whitespace()).arg(NO_NAMES);
        command.arg(format!("--user-data-dir={}", profile.path().join("data").display()));
        // Chromium refuses to start as root with its sandbox on.
        command.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
        for variable in ["TMPDIR", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"] {
            command.env(variable, profile.path());
        }
        command.env_remove("SHEAF_API_KEY").process_group(0);
        let keeper =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let mut process = Self { keeper, profile };
        let pipes = process.keeper.stdin.take().zip(process.keeper.stdout.take());
        let (input, output) = pipes.ok_or(std::io::ErrorKind::BrokenPipe)?;
        Ok((process, ChildStdin::from_std(input)?, ChildStdout::from_std(output)?))
    }

    #[cfg(not(unix))]
    pub fn start(_: &Path) -> std::io::Result<(Self, ChildStdin, ChildStdout)> {
        Err(std::io::Error::other("a browser can be started only on Linux and macOS"))
    }

    /// What it said last, which is usually why it did not start.
    pub fn last_words(&self) -> String {
        let log = std::fs::read_to_string(self.profile.path().join("log")).unwrap_or_default();
        let line = log.lines().rfind(|line| line.contains("FATAL")).or(log.lines().next_back());
        format!("{:.300}", line.unwrap_or("it said nothing"))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        #[cfg(unix)]
        {
            use rustix::process::{Pid, Signal, kill_process_group};
            let _ = kill_process_group(Pid::from_child(&self.keeper), Signal::KILL);
        }
        let _ = self.keeper.wait();
        // The others may still be writing as they die.
        for _ in 0..50 {
            if std::fs::remove_dir_all(self.profile.path()).is_ok() || !self.profile.path().exists()
            {
                break;
            }
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
    }
}
