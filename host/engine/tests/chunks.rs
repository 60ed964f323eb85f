//! Cutting Markdown into chunks.

use sitesheaf_engine::publish::chunks::split;

#[test]
fn each_section_is_a_chunk_under_its_heading_path() {
    let page = "Lead.\n\n# Guide\n\n## `Set` *up*\n\nOne.\n\n```sh\n# not a heading\n```\n\n### Deep\n\nTwo.\n\n## Use\n\nThree.\n";
    let found: Vec<_> =
        split(page, 1000).into_iter().map(|it| (it.headings.join(" > "), it.text)).collect();
    let expected = [
        ("", "Lead."),
        ("Guide > Set up", "# Guide\n\n## `Set` *up*\n\nOne.\n\n```sh\n# not a heading\n```"),
        ("Guide > Set up > Deep", "### Deep\n\nTwo."),
        ("Guide > Use", "## Use\n\nThree."),
    ];
    assert_eq!(found, expected.map(|(path, text)| (path.to_owned(), text)));
}

#[test]
fn a_long_table_is_cut_between_rows_and_keeps_its_header_at_hand() {
    let chunks = split("| a | b |\n| - | - |\n| 1 | 2 |\n| 3 | 4 |\n| 5 | 6 |\n", 30);
    assert_eq!((chunks.len(), chunks[0].table_header), (2, None));
    assert_eq!(
        (chunks[1].text, chunks[1].table_header),
        ("| 3 | 4 |\n| 5 | 6 |", Some("| a | b |\n| - | - |"))
    );
}

#[test]
fn nothing_is_lost_and_only_what_cannot_be_cut_passes_the_limit() {
    let code = "```\nfirst line\n\nsecond line of the code\n```";
    let nested = "- item\n\n  ```\n  one\n\n  two\n  ```";
    let (row, link) = ("| some cell. More | another cell |", "[a link. Text](https://a.example/x)");
    for seed in 0..3000 {
        let mut random = fastrand::Rng::with_seed(seed);
        let blocks = (0..random.usize(1..12)).map(|_| match random.u8(..8) {
            0 => format!("{} Heading", "#".repeat(random.usize(1..4))),
            1 => code.into(),
            2 => nested.into(),
            3 => format!("| a | b |\n| - | - |{}", format!("\n{row}").repeat(random.usize(1..6))),
            4 => "日本語の文".repeat(random.usize(1..40)),
            5 => format!("> Quoted {link} here.\n>\n> Again."),
            _ => "Some words é. ".repeat(random.usize(1..30)) + link,
        });
        let page = blocks.collect::<Vec<_>>().join("\n\n") + "\n";
        let limit = random.usize(1..300);
        let chunks = split(&page, limit);

        let solid = |text: &str| text.split_whitespace().collect::<String>();
        assert_eq!(
            chunks.iter().map(|it| solid(it.text)).collect::<String>(),
            solid(&page),
            "{seed}"
        );
        for atom in [code, &nested[8..], row, link] {
            let whole: usize = chunks.iter().map(|it| it.text.matches(atom).count()).sum();
            assert_eq!(whole, page.matches(atom).count(), "{seed}: {chunks:#?}");
        }
        assert!(
            limit < 60 || chunks.iter().all(|it| it.text.chars().count() <= limit),
            "{seed}: {chunks:#?}"
        );
    }
}

#[test]
fn dollar_signs_far_apart_hold_no_formula() {
    let page = format!("It reads $HOME first. {}Names end in x$ here.", "It goes on. ".repeat(60));
    assert!(split(&page, 100).iter().all(|chunk| chunk.text.len() <= 100));
}
