//! The short way of resolving links agrees with the `url` crate.

use sitesheaf_markdown::Joiner;
use url::Url;

#[test]
fn joining_agrees_with_the_url_crate() {
    let starts = ["", "", "/", "../", "../../", "./", "#", "https://", "http://a.test", "//"];
    let pieces = "a|b.c|Z|/|/|..|.|%2e|%2E|?|#|:|:80|@|1|0x1|xn--|-|'|é| |\\|%|&=|(|~|c:|../";
    let pieces: Vec<_> = pieces.split('|').collect();
    let bases = "https://a.test http://u:p@a.test:81/x/y/z?q/r#f https://a.test/c:/d//e/ \
        file:///x/y mailto:me@a.test";
    let mut rng = fastrand::Rng::with_seed(1);
    for base in bases.split(' ').map(|base| Url::parse(base).unwrap()) {
        let joiner = Joiner::new(&base);
        for _ in 0..40_000 {
            let mut link = starts[rng.usize(..starts.len())].to_owned();
            (0..rng.usize(..6)).for_each(|_| link += pieces[rng.usize(..pieces.len())]);
            let mut joined = String::new();
            let joined = joiner.join(&link, &mut joined).then_some(joined);
            assert_eq!(joined, base.join(&link).ok().map(String::from), "{base} and {link}");
        }
    }
}
