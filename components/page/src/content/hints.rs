//! What a page says about itself outside its body: its kind, and the words that sum it up.

use memchr::memmem;
use sitesheaf_html::Tag;

use super::table::size;
use super::wording::words;
use crate::landmarks::Landmarks;

const LONGEST_SUMMARY: usize = 400;
/// The bytes of a JSON-LD script in which to look for types.
const LONGEST_DATA: usize = 8192;

/// A set of words' hashes, with a few false members.
#[derive(Default)]
pub struct Words([u64; 32]);

impl Words {
    fn add(&mut self, text: &str) {
        let text = &text.as_bytes()[..text.len().min(LONGEST_SUMMARY)];
        words::<{ LONGEST_SUMMARY + 40 }>(text, text.len(), |word, _| {
            self.0[word as usize / 64 % 32] |= 1 << (word % 64);
        });
    }

    pub fn has(&self, word: u32) -> bool {
        self.0[word as usize / 64 % 32] >> (word % 64) & 1 == 1
    }
}

#[derive(Default)]
pub struct Hints {
    pub title: Words,
    pub description: Words,
    /// Whether it calls itself an article, a product, a list or a thread.
    pub kinds: [i8; 4],
    /// The depth of its address, and the length of the last part.
    pub address: [i8; 2],
}

impl Hints {
    pub fn read(page: &Landmarks, title: &str) -> Self {
        let (document, mut hints) = (page.document, Self::default());
        hints.title.add(title);
        for (key, meta) in page.metas() {
            let content = || document.attr(meta, "content").unwrap_or_default();
            match key {
                "description" | "og:description" => hints.description.add(&content()),
                "og:type" => hints.note(content().as_bytes()),
                _ => {}
            }
        }
        let is_data =
            |&script: &_| document.raw_attrs(script).any(|attr| attr.1 == "application/ld+json");
        let finder = memmem::Finder::new("\"@type\"");
        for text in page.all(Tag::Script).filter(is_data).filter_map(|s| document.first_child(s)) {
            let data = document.text(text).as_bytes();
            for at in finder.find_iter(&data[..data.len().min(LONGEST_DATA)]) {
                hints.note(data[at..].split(|&byte| byte == b'"').nth(3).unwrap_or_default());
            }
        }
        if let Some(address) = &page.address {
            let parts = address.path().split('/').filter(|part| !part.is_empty());
            let last = parts.clone().next_back().unwrap_or_default();
            hints.address = [size(parts.clone().count() as u32), size(last.len() as u32)];
            let subdomain = address.host_str().and_then(|host| host.split('.').next());
            parts.chain(subdomain).for_each(|part| hints.note(part.as_bytes()));
        }
        hints
    }

    pub fn is_article(&self) -> bool {
        self.kinds[0] > 0
    }

    pub fn is_product(&self) -> bool {
        self.kinds[1] > 0 && !self.is_article()
    }

    pub fn is_thread(&self) -> bool {
        self.kinds[3] > self.kinds[0]
    }

    /// Takes a type from schema.org or Open Graph, or a part of the address.
    #[rustfmt::skip]
    fn note(&mut self, word: &[u8]) {
        let kind = match word {
            b"article" | b"articles" | b"blog" | b"Article" | b"NewsArticle" | b"BlogPosting" => 0,
            b"product" | b"products" | b"p" | b"pdp" | b"Product" | b"ProductGroup" => 1,
            b"collections" | b"category" | b"c" | b"product.group" | b"ItemList"
            | b"CollectionPage" => 2,
            b"t" | b"threads" | b"topic" | b"forum" | b"forums" | b"questions" | b"QAPage"
            | b"thread" | b"issues" | b"discussions" | b"discussion" | b"comments" | b"pull"
            | b"question" | b"boards" | b"viewtopic.php" | b"showthread.php" | b"community"
            | b"discuss"
            | b"DiscussionForumPosting" => 3,
            _ => return,
        };
        self.kinds[kind] += i8::from(self.kinds[kind] < 3);
    }
}
