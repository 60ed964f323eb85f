//! Takes off the rules that parted the content from the page's menus. One at the start reads as front matter.

use sitesheaf_markdown::Block;

/// Keeps `blocks` true to `content`, and at least one of them.
pub fn trim(content: &mut String, blocks: &mut Vec<Block>) {
    let is_rule = |text: &str| text.trim() == "---";
    while let [.., before, _] = &mut blocks[..]
        && is_rule(&content[before.end..])
    {
        content.truncate(content[..before.end].trim_end().len());
        content.push('\n');
        before.end = content.len();
        blocks.pop();
    }
    let (mut count, mut length) = (0, 0);
    while count + 1 < blocks.len() && is_rule(&content[length..blocks[count].end]) {
        (count, length) = (count + 1, blocks[count].end);
    }
    content.drain(..length);
    blocks.drain(..count);
    blocks.iter_mut().for_each(|block| block.end -= length);
}
