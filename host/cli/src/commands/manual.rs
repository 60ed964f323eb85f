//! `sheaf completions` and `sheaf man`

use std::io::{self, Write};
use std::path::PathBuf;

use clap_complete::Shell;
use sitesheaf::file_error;

use crate::{Exit, args};

pub fn completions(shell: Shell) -> anyhow::Result<Exit> {
    // The generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut args::definition(), "sheaf", &mut script);
    io::stdout().write_all(&script)?;
    Ok(Exit::Finished)
}

pub fn man(out: Option<PathBuf>) -> anyhow::Result<Exit> {
    match out {
        None => clap_mangen::Man::new(args::definition()).render(&mut io::stdout())?,
        Some(folder) => std::fs::create_dir_all(&folder)
            .and_then(|()| clap_mangen::generate_to(args::definition(), &folder))
            .map_err(|error| file_error(&folder, error))?,
    }
    Ok(Exit::Finished)
}
