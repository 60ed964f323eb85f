//! Code and formulas.

use crate::check;

#[test]
fn lines_and_white_space_are_exact() {
    check(&[
        (
            "<pre><span>FROM</span><span> </span><span>go</span>\n\n\tx </pre>",
            "```\nFROM go\n\n\tx\n```",
        ),
        ("<pre><div>a</div><div><br></div><div>  b</div></pre>", "```\na\n\n  b\n```"),
        ("<pre>a<br>&nbsp;b<br></pre>", "```\na\n b\n```"),
        ("<pre><i class=line>a</i><i class=line></i><i class=line>b</i></pre>", "```\na\n\nb\n```"),
        (
            "<pre><i class=line>a</i>\n<i class=line></i>\n<i class=line>b</i></pre>",
            "```\na\n\nb\n```",
        ),
        ("<dl><dt class=sig>\nf(<em>*a</em>)<a href=#f>¶</a><dd>b</dl>", "`f(*a)`\n\nb"),
        ("a <span class=code>f(*b)</span> <span class=lines>12</span>", "a `f(*b)` 12"),
        ("<pre>```\nx</pre>", "````\n```\nx\n````"),
        ("<ul><li>a<pre>b\n\n c</pre></ul>", "- a\n  ```\n  b\n\n   c\n  ```"),
        ("<code>`a`</code> <code>V<a href=/t>T</a></code>", "`` `a` `` `V`[`T`](https://a.test/t)"),
    ]);
}

#[test]
fn gutters_and_buttons_go() {
    let pages = [
        "<pre><span class=lineno>1 </span>a\n<span class=lineno>2 </span>b<button>Go</button></pre>",
        "<table><tr><td> <pre class=lines>1\n2</pre><td><pre>a\nb</pre></table>",
        "<table><tr><td class=gutter><pre>1\n2</pre><td><pre>a\nb</pre></table>",
        "<table><tr><td class=blob-num>1<td class=code>a<tr><td class=blob-num>2<td class=code>b</table>",
        "<pre><div class=flex><i>1</i><div>a</div></div><div class=flex><i>2</i><div>b</div></div></pre>",
        "<div><button aria-label='Copy code'>Take</button><pre class=line-numbers>a\nb</pre></div>",
    ];
    check(&pages.map(|page| (page, "```\na\nb\n```")));
}

#[test]
fn the_language_is_on_the_fence() {
    let pages = [
        "<pre><code class='hljs language-go'>a</code></pre>",
        "<pre class=lang-go>a</pre>",
        "<div>Go</div><div>Copy</div><pre class=lang-go>a</pre>",
        "<div class='highlight-go x'><div class=highlight><pre>a</pre></div></div>",
        "<pre class='brush: go; gutter: false'>a</pre>",
        "<div data-lang=go><pre>a</pre></div>",
        "<pre><div class=code-header>Go</div>a</pre>",
    ];
    check(&pages.map(|page| (page, "```go\na\n```")));
}

#[test]
fn a_formula_is_its_tex_once() {
    let tex = "<math><semantics><mi>x</mi><annotation encoding=application/x-tex>x^2</annotation>\
        </semantics></math>";
    let pages = [
        &format!("<span class=katex><span>{tex}</span><span aria-hidden=true>x2</span></span>"),
        &format!("<span class=mwe-math-element><span hidden>{tex}</span><img src=f alt=x></span>"),
        "<i class=MathJax_Preview>x2</i><i class=MathJax>x2</i><script type=math/tex>x^2</script>",
        "<math alttext='{\\displaystyle x^2}'><mi>x</mi></math>",
        "<span class=math>\\(x^2\\)</span>",
        "<img class=latex src=f.png alt='x^2'>",
    ];
    check(&pages.map(|page| (page, "$x^2$")));
    check(&[
        ("<math display=block><mfrac><mn>1</mn><mi>n</mi></mfrac></math>", "$$\n\\frac{1}{n}\n$$"),
        ("<p>\\[a_1 * b_2 % why\n * c\\]", "$$\na_1 * b_2 * c\n$$"),
        ("$5 for *a*, $6 for_b", "$5 for \\*a\\*, $6 for_b"),
        ("$a^2&lt;script&gt;$", "$a^2< script>$"),
    ]);
}

#[test]
fn each_version_of_an_example_has_its_fence() {
    check(&[
        (
            "<pre><input type=checkbox><code class='language-js mjs'>a</code><code class='language-js cjs'>b</code></pre>",
            "```js\na\n```\n\n```js\nb\n```",
        ),
        ("<div><pre>a</pre></div><div hidden><pre>b</pre></div>", "```\na\n```\n\n```\nb\n```"),
        ("<div><pre><b>a</b> b</pre></div><div hidden><pre>a b</pre></div>", "```\na b\n```"),
    ]);
}

#[test]
fn code_outside_a_pre_is_fenced() {
    check(&[
        ("<textarea class=code>a\n b</textarea><textarea>c</textarea>", "```\na\n b\n```"),
        (
            "<div class=fragment><div class=line>a *b</div><div class=line> c</div><div class=ttc>d</div></div>",
            "```\na *b\n c\n```",
        ),
    ]);
}
