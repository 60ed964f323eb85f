//! Holds the manual against `--help`.

use crate::support::*;

#[test]
fn every_command_and_flag_is_in_the_manual() {
    let docs = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs")).unwrap();
    let manual: String =
        docs.flatten().filter_map(|it| std::fs::read_to_string(it.path()).ok()).collect();
    let dir = Scratch::new();
    let help = dir.run("sheaf --help").stdout;
    let listed = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|it| !it.is_empty());
    let commands = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let commands: Vec<_> = commands.filter(|it| !matches!(*it, "" | "help")).collect();
    assert!(commands.contains(&"bulk"));
    for command in commands {
        assert!(manual.contains(&format!("sheaf {command}")), "{command}");
        let help = dir.run(&format!("sheaf {command} --help")).stdout;
        let flags =
            help.lines().filter_map(|line| line.strip_prefix("      --")?.split(' ').next());
        flags.for_each(|flag| assert!(manual.contains(&format!("`--{flag}")), "--{flag}"));
    }
}

#[test]
fn the_man_pages_and_completions_have_the_flags() {
    let dir = Scratch::new();
    assert!(dir.run("sheaf man").exits(0).stdout.contains(".TH sheaf 1"));
    dir.run("sheaf man --out man1").exits(0);
    assert!(dir.read("man1/sheaf-bulk.1").contains(r"\-\-resume"));
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(
            dir.run(&format!("sheaf completions {shell}")).exits(0).stdout.contains("max-depth")
        );
    }
}
