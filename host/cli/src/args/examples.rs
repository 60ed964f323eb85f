//! The examples at the end of each command's help.

use clap::Command;

const OVERALL: &[&str] = &[
    "bulk https://example.com --out pages",
    "bulk --out pages --resume",
    "crawl https://example.com/docs/ --allow /docs/ --out docs",
    "convert https://example.com/guide.html",
];

const OF_COMMANDS: &[(&str, &[&str])] = &[
    (
        "bulk",
        &[
            "bulk https://example.com --out pages",
            "bulk --out pages --resume",
            "bulk urls.txt --out chunks --chunk-chars 2000",
            "bulk https://example.com --out weekly --track-changes",
        ],
    ),
    (
        "crawl",
        &[
            "crawl example.com/docs/ --allow /docs/ --max-pages 500 --out manual",
            "crawl example.com --allow page= --schema schema.json --out shop",
        ],
    ),
    ("batch", &["batch job.json > items.jsonl"]),
    (
        "convert",
        &[
            "convert https://example.com/guide.html > guide.md",
            "convert saved --out markdown --base-url https://example.com/",
        ],
    ),
    ("map", &["map https://example.com --include /docs/ > urls.txt"]),
    ("validate", &["validate urls.txt > alive.txt"]),
    ("rank", &["rank 'getting started' pages --top-k 3"]),
    ("status", &["status pages", "status pages --html > report.html"]),
    ("worker", &["worker --state redis://store --name docs"]),
    ("export", &["export --state redis://store --name docs --out exported"]),
    ("cancel", &["cancel --state redis://store --name docs"]),
    ("delete", &["delete --state redis://store --name docs"]),
    ("serve", &["serve --listen 127.0.0.1:3002 --keep 7d"]),
    ("mcp", &["mcp --max-pages 1000"]),
    ("plugin", &["plugin new my-plugin --lang python"]),
    ("completions", &["completions bash > sheaf.bash"]),
    ("man", &["man --out man1"]),
];

pub fn add(command: Command) -> Command {
    let text = |lines: &[&str]| {
        lines.iter().fold("Examples:".to_owned(), |all, it| all + "\n  sheaf " + it)
    };
    OF_COMMANDS.iter().fold(command.after_help(text(OVERALL)), |command, (name, lines)| {
        command.mut_subcommand(name, |it| it.after_help(text(lines)))
    })
}
