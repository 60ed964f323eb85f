//! The WIT's types as the engine's. Each host generates bindings of its own, and so these are macros.

/// Defines `lower`, `lower_wishes`, `lift` and `lift_outcome`, given the modules of the `extract`
/// and `inspect` interfaces. The caller depends on `serde_json`.
#[doc(hidden)]
#[macro_export]
macro_rules! page_conversions {
    ($extract:ident, $inspect:ident) => {
        use conversions::{lift, lift_outcome, lower, lower_wishes};

        mod conversions {
            use super::{$extract, $inspect};
            use $crate::page::{Absence, Block, Format, Link, Metadata, Options, Page, Role};

            pub fn lower(options: &Options) -> $extract::Options {
                $extract::Options {
                    format: match options.format {
                        Format::Markdown => $extract::Format::Markdown,
                        Format::Text => $extract::Format::Text,
                        Format::None => $extract::Format::None,
                    },
                    full_page: options.full_page,
                    selector: options.selector.clone(),
                    exclude: options.exclude.clone(),
                    metadata: options.metadata,
                    links: options.links,
                    blocks: options.blocks,
                }
            }

            pub fn lift(page: $extract::Page) -> Page {
                let absence = page.content.as_ref().err().cloned().map(|absence| match absence {
                    $extract::Absence::Empty => Absence::Empty,
                    $extract::Absence::ScriptShell => Absence::ScriptShell,
                    $extract::Absence::Challenge => Absence::Challenge,
                    $extract::Absence::Refresh(url) => Absence::Refresh(url),
                    $extract::Absence::NotHtml(kind) => Absence::NotHtml(kind),
                });
                Page {
                    title: page.title,
                    content: page.content.unwrap_or_default(),
                    absence,
                    metadata: page.metadata.map(|metadata| Box::new(lift_metadata(metadata))),
                    links: page
                        .links
                        .into_iter()
                        .map(|it| Link { url: it.url, text: it.text })
                        .collect(),
                    blocks: page.blocks.into_iter().map(lift_block).collect(),
                    ..Page::default()
                }
            }

            fn lift_block(block: $extract::Block) -> Block {
                let role = match block.role {
                    $extract::Role::Plain => Role::Plain,
                    $extract::Role::LeadIn => Role::LeadIn,
                    $extract::Role::Kept => Role::Kept,
                };
                Block {
                    end: block.end,
                    role,
                    level: block.level,
                    hashes: [block.from_start, block.from_end],
                }
            }

            fn lift_metadata(metadata: $extract::Metadata) -> Metadata {
                let mut open_graph = serde_json::Map::new();
                // The protocol gives the first of a repeated property precedence.
                for (property, value) in metadata.open_graph {
                    open_graph.entry(property).or_insert(value.into());
                }
                Metadata {
                    description: metadata.description,
                    author: metadata.author,
                    published: metadata.published,
                    modified: metadata.modified,
                    language: metadata.language,
                    canonical: metadata.canonical,
                    open_graph,
                    json_ld: metadata.json_ld.iter().filter_map(|it| it.parse().ok()).collect(),
                    extra: serde_json::Map::new(),
                }
            }

            pub fn lower_wishes(options: &Options) -> $inspect::Wishes {
                let schema = options.schema.clone();
                $inspect::Wishes { schema, html: options.html, source: options.source }
            }

            pub fn lift_outcome(outcome: $inspect::Outcome) -> Page {
                let (records, html, source) = (outcome.records, outcome.html, outcome.source);
                let mut page = Page { records, html, source, ..lift(outcome.page) };
                if let Some(metadata) = &mut page.metadata {
                    metadata
                        .extra
                        .extend(outcome.extra.into_iter().map(|(name, it)| (name, it.into())));
                }
                page
            }
        }
    };
}

/// Defines `lift`, given the module of the `urls` interface.
#[doc(hidden)]
#[macro_export]
macro_rules! sitemap_conversions {
    ($urls:ident) => {
        fn lift(found: $urls::Found) -> $crate::sources::Found {
            use $crate::sources::{Fault, Found};

            let $urls::Found { pages, sitemaps, skipped, fault, fragments, is_window } = found;
            let fault = fault.map(|fault| match fault {
                $urls::Fault::Empty => Fault::Empty,
                $urls::Fault::Unrecognised(kind) => Fault::Unrecognised(kind),
                $urls::Fault::Broken(how) => Fault::Broken(how),
                $urls::Fault::TooLarge => Fault::TooLarge,
            });
            let skipped = skipped.into_iter().map(|it| (it.line, it.reason)).collect();
            Found { pages, sitemaps, skipped, fault, fragments, is_window }
        }
    };
}
