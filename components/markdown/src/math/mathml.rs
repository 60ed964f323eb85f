//! Presentation MathML to TeX, for formulas that do not carry their source.

use sitesheaf_html::{Document, NodeId};

use crate::tree::elements;

/// Below this depth only the symbols are kept, so that the recursion is bounded.
const DEEPEST: usize = 64;

pub fn to_tex(document: &Document, math: NodeId) -> String {
    let mut converter = Converter { document, tex: String::new(), depth: 0 };
    converter.node(math);
    converter.tex
}

struct Converter<'a> {
    document: &'a Document,
    tex: String,
    depth: usize,
}

impl Converter<'_> {
    fn node(&mut self, node: NodeId) {
        let document = self.document;
        if !document.is_element(node) || self.depth == DEEPEST {
            return self.symbols(document.text_content(node).trim());
        }
        self.depth += 1;
        let name = document.name(node);
        let text = || document.text_content(node);
        // MathJax's HTML keeps most of MathML's names, but stacks some parts from the top down.
        match name.strip_prefix("mjx-").unwrap_or(name) {
            "annotation" | "annotation-xml" | "mphantom" | "surd" => {}
            "mfrac" if name == "mjx-mfrac" => self.joined(node, ["\\frac", "", ""]),
            "msubsup" if name == "mjx-msubsup" => self.template(node, "01"),
            "munderover" if name == "mjx-munderover" => self.template(node, "1^{0}"),
            "script" if elements(document, node).count() == 3 => self.template(node, "_{2}^{0}"),
            "mfrac"
                if document.attr(node, "linethickness").is_some_and(|t| t == "0" || t == "0px") =>
            {
                self.template(node, "{0 \\atop 1}");
            }
            "mspace" => self.tex.push(' '),
            "mtext" | "ms" => self.wrapped("\\text{", &text().replace('\u{a0}', " ")),
            "mi" if text().trim().len() > 1 && text().is_ascii() => self.name(text().trim()),
            "mfrac" => self.template(node, "\\frac{0}{1}"),
            "frac" => self.template(node, "{0}{1}"),
            "mroot" => self.template(node, "\\sqrt[1]{0}"),
            "msup" => self.template(node, "0^{1}"),
            "msub" | "munder" => self.template(node, "0_{1}"),
            "msubsup" | "munderover" => self.template(node, "0_{1}^{2}"),
            "mover" => self.over(node),
            "msqrt" => self.joined(node, ["\\sqrt{", "", "}"]),
            "mfenced" => self.joined(node, ["(", ",", ")"]),
            "mtable" if elements(document, node).nth(1).is_some() => {
                self.joined(node, ["\\begin{matrix}", " \\\\ ", "\\end{matrix}"]);
            }
            "mtr"
                if document
                    .parent(node)
                    .is_some_and(|t| elements(document, t).nth(1).is_some()) =>
            {
                self.joined(node, ["", " & ", ""]);
            }
            "mlabeledtr" => {
                elements(document, node).skip(1).for_each(|cell| self.node(cell));
                self.tex.push_str(" \\quad ");
                elements(document, node).take(1).for_each(|label| self.node(label));
            }
            _ => document.children(node).for_each(|child| self.node(child)),
        }
        self.depth -= 1;
    }

    /// Digits in `template` stand for children.
    fn template(&mut self, node: NodeId, template: &str) {
        for c in template.chars() {
            match c.to_digit(10) {
                Some(index) => {
                    let child = elements(self.document, node).nth(index as usize);
                    child.into_iter().for_each(|child| self.node(child));
                }
                None => self.tex.push(c),
            }
        }
    }

    fn joined(&mut self, node: NodeId, [open, between, close]: [&str; 3]) {
        self.tex.push_str(open);
        for (index, child) in elements(self.document, node).enumerate() {
            self.tex.push_str(if index > 0 { between } else { "" });
            self.node(child);
        }
        self.tex.push_str(close);
    }

    fn over(&mut self, node: NodeId) {
        let accent = elements(self.document, node).nth(1);
        let accent = accent.and_then(|accent| crate::tree::short_text(self.document, accent, 4));
        let template = match accent.as_deref().unwrap_or_default() {
            "→" | "\u{20d7}" => "\\vec{0}",
            "^" | "ˆ" => "\\hat{0}",
            "~" | "˜" => "\\tilde{0}",
            "˙" => "\\dot{0}",
            "¨" => "\\ddot{0}",
            "¯" | "‾" | "―" => "\\overline{0}",
            "⏞" => "\\overbrace{0}",
            _ => "\\overset{1}{0}",
        };
        self.template(node, template);
    }

    fn name(&mut self, name: &str) {
        let functions = "sin cos tan log ln exp lim min max det sup inf arg gcd";
        if functions.split(' ').any(|function| function == name) {
            self.tex.extend(["\\", name, " "]);
        } else {
            self.wrapped("\\mathrm{", name);
        }
    }

    fn wrapped(&mut self, open: &str, text: &str) {
        self.tex.push_str(open);
        self.symbols(text);
        self.tex.push('}');
    }

    /// Other symbols stay as Unicode, which KaTeX and MathJax both take.
    fn symbols(&mut self, text: &str) {
        for c in text.chars() {
            match c {
                '\u{2061}'..='\u{2064}' => {}
                '{' | '}' | '%' | '#' | '&' | '$' | '_' => self.tex.extend(['\\', c]),
                '\\' => self.tex.push_str("\\backslash "),
                '−' => self.tex.push('-'),
                '∑' => self.tex.push_str("\\sum "),
                '∏' => self.tex.push_str("\\prod "),
                '∫' => self.tex.push_str("\\int "),
                '±' => self.tex.push_str("\\pm "),
                _ => self.tex.push(c),
            }
        }
    }
}
