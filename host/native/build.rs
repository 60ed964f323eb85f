//! Builds the components for `wasm32-wasip2`, so that the library can carry them.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const TARGET: &str = "wasm32-wasip2";
const COMPONENTS: [&str; 2] = ["page", "sitemap"];
const FLAGS: &str = ".cargo/components.toml";
/// Names a folder of components that are already built, as `sitesheaf_page.wasm` and so on.
const PREBUILT: &str = "SITESHEAF_COMPONENTS_DIR";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    println!("cargo::rerun-if-env-changed={PREBUILT}");
    let built = match env::var_os(PREBUILT) {
        Some(folder) => folder.into(),
        None => build(&out)?,
    };
    for name in COMPONENTS {
        let wasm = built.join(format!("sitesheaf_{name}.wasm"));
        fs::copy(&wasm, out.join(format!("{name}.wasm")))?;
        match fs::read_to_string(wasm.with_extension("d")) {
            Ok(rule) => inputs(&rule).for_each(|input| println!("cargo::rerun-if-changed={input}")),
            Err(_) => println!("cargo::rerun-if-changed={}", wasm.display()),
        }
    }
    Ok(())
}

fn build(out: &Path) -> Result<PathBuf, Box<dyn std::error::Error>> {
    let rustc = env::var("RUSTC")?;
    let libdir =
        Command::new(rustc).args(["--print=target-libdir", "--target", TARGET]).output()?;
    if !Path::new(String::from_utf8(libdir.stdout)?.trim()).is_dir() {
        println!("cargo::error=the {TARGET} target is missing: run `rustup target add {TARGET}`");
        std::process::exit(1);
    }
    // The outer build holds the lock on its own folder. This one stands beside it, so that every
    // profile shares one build of the components.
    let scripts = out.ancestors().find(|it| it.ends_with("build"));
    let target_dir = scripts.and_then(|it| it.ancestors().nth(2)).unwrap_or(out).join("components");
    let workspace = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../..");
    for input in ["Cargo.toml", "Cargo.lock", "wit", FLAGS] {
        println!("cargo::rerun-if-changed={}", workspace.join(input).display());
    }
    let status = Command::new(env::var("CARGO")?)
        .current_dir(workspace)
        .args(["build", "--locked", "--profile", "component", "--target", TARGET])
        .args(COMPONENTS.map(|name| format!("--package=sitesheaf-{name}")))
        .arg("--target-dir")
        .arg(&target_dir)
        .args(["--config", FLAGS])
        .env_remove("CARGO_ENCODED_RUSTFLAGS")
        .env_remove("RUSTFLAGS")
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .env_remove("CARGO_BUILD_BUILD_DIR")
        .status()?;
    if !status.success() {
        return Err("the components did not build".into());
    }
    Ok(target_dir.join(TARGET).join("component"))
}

/// The prerequisites of a Makefile rule.
fn inputs(rule: &str) -> impl Iterator<Item = String> {
    let listed = rule.split_once(": ").map_or("", |(_, inputs)| inputs).replace("\\ ", "\0");
    listed.split_whitespace().map(|path| path.replace('\0', " ")).collect::<Vec<_>>().into_iter()
}
