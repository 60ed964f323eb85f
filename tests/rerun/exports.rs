//! Going on in a crawl's folder.

use super::*;

#[test]
fn a_crawls_folder_goes_on_as_a_crawl_whichever_command_is_given() {
    for (place, command) in PLACES.into_iter().zip(["crawl", "bulk"]).chain([(PLACES[1], "crawl")])
    {
        let site = Server::site(0, |request| match request.path.as_str() {
            "/a" if request.repeats == 0 => Reply::status(503),
            "/" => linking("Home", ["/a"]),
            path => linking(path, ["/", "/b"]),
        });
        let dir = Scratch::new();
        dir.run(&format!("sheaf crawl {} --out out --retries 0 {place}", site.base))
            .says("1 saved");
        dir.run(&format!("sheaf {command} --out out --resume")).exits(0).says("3 saved");
        assert_eq!(site.paths().iter().filter(|path| *path == "/").count(), 1);
        dir.run("sheaf bulk --out out --track-changes").exits(0).says("0 changed, 0 removed");
    }
}

#[test]
fn an_exported_crawl_goes_on_with_its_queue() {
    let site = Site::new("a b c d");
    site.dir
        .run(&format!("sheaf crawl {} --out out --max-pages 2 {}", site.server.base, PLACES[1]))
        .says("2 saved");
    site.dir.run("sheaf crawl --out out --resume --max-pages 9").exits(0).says("5 saved");
}
