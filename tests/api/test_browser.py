"""Pages rendered in Chromium: through the commands, and through `serve`."""

import base64
import json
import os
import shutil
import struct
import subprocess
import time
from pathlib import Path

import psutil
import pytest
import requests
from hosts import SHEAF, Serve
from loopback import Reply, article

DRAW = "document.getElementById('root').innerHTML = `<h1>${name}</h1><p>Drawn by a script.</p>`"


def shell(script="draw('Drawn')", more=""):
    return (
        f"<!doctype html><title>App</title><div id=root></div>{more}"
        f"<script>const draw = name => {DRAW};\n{script}</script>"
    )


class Sheaf:
    def __init__(self, folder):
        self.folder, self.scratch = folder, Path("/tmp") / f"sheaf-test-{os.urandom(4).hex()}"
        self.scratch.mkdir()

    def start(self, *words, **variables):
        environment = os.environ | {"TMPDIR": str(self.scratch)} | variables
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([SHEAF, *words], cwd=self.folder, env=environment, **pipes)

    def run(self, *words, code=0, **variables):
        process = self.start(*words, **variables)
        out, error = process.communicate(timeout=180)
        assert process.returncode == code, error
        assert self.leftovers() == []
        return out if code == 0 else error

    def job(self, urls, op="fetch", **keys):
        (self.folder / "job.json").write_text(json.dumps({"op": op, "urls": urls, **keys}))
        return ["batch", "job.json"]

    def batch(self, urls, op="fetch", flags=(), **keys):
        """Each URL's data, or its error."""
        lines = self.run(*self.job(urls, op, **keys), *flags).splitlines()
        return [line.get("error", line.get("data")) for line in map(json.loads, lines)]

    def browsers(self):
        found = psutil.process_iter(["cmdline"])
        return [it for it in found if str(self.scratch) in " ".join(it.info["cmdline"] or [])]

    def leftovers(self):
        until(lambda: not self.browsers(), 2)
        return self.browsers() + list(self.scratch.glob("sheaf-chromium-*"))


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (is_met := condition()) and time.monotonic() < deadline:
        time.sleep(0.02)
    return is_met


@pytest.fixture
def sheaf(tmp_path):
    sheaf = Sheaf(tmp_path)
    yield sheaf
    shutil.rmtree(sheaf.scratch)


@pytest.fixture
def running(tmp_path):
    """Starts a user's browser, with one tab of their own, and gives its process and URL."""
    started = []

    def start():
        profile = tmp_path / f"profile{len(started)}"
        flags = "--headless --disable-gpu --remote-debugging-port=0 --disable-background-networking"
        words = [shutil.which("chromium"), *flags.split(), f"--user-data-dir={profile}"]
        words += ["--host-resolver-rules=MAP * ~NOTFOUND", *["--no-sandbox"] * (os.geteuid() == 0)]
        quiet = {"stderr": subprocess.DEVNULL, "start_new_session": True}
        started.append(subprocess.Popen([*words, "data:text/html,mine"], **quiet))
        port = profile / "DevToolsActivePort"
        assert until(lambda: port.exists() and "\n" in port.read_text())
        return started[-1], f"http://127.0.0.1:{port.read_text().split()[0]}"

    yield start
    for process in started:
        subprocess.run(["kill", "-9", "--", f"-{process.pid}"], capture_output=True)
        process.wait()


def size_of(png):
    assert png.startswith(b"\x89PNG")
    return struct.unpack(">II", png[16:24])


def test_auto_renders_only_shells_and_a_resume_can_add_it(sheaf, site):
    site.pages["/whole"] = article("Whole", "<script>fetch('/ran')</script>")
    site.pages["/app"] = shell()
    site.sitemap(["/whole", "/app"])
    sheaf.run("bulk", site.url(), "--out", "out", "--no-shuffle")
    assert "--render auto" in (sheaf.folder / "out/failures.csv").read_text()
    sheaf.run("bulk", "--out", "out", "--resume", "--render", "auto", "--strict")
    assert (sheaf.folder / "out/00002.md").read_text() == "# Drawn\n\nDrawn by a script.\n"

    site.log.clear()
    sheaf.run("bulk", site.url(), "--out", "again", "--render", "auto", "--strict")
    assert sorted(site.hits()) == ["/app", "/robots.txt", "/sitemap.xml", "/whole"]


def test_a_page_whose_data_is_refused_tries_again_or_says_why(sheaf, site):
    script = "fetch('/data' + location.pathname + '?key=1').then(it => it.ok ? it.text() : 'Oops')"
    busy = Reply(status=429, headers={"Retry-After": "1"})
    for name, replies in {"busy": [busy, busy, "Busy"], "down": [Reply(status=503)]}.items():
        site.pages[f"/{name}"] = shell(f"{script}.then(draw)")
        site.pages[f"/data/{name}?key=1"] = replies
    site.pages["/bare"] = shell("", "<script src=/app.js></script>")
    site.pages["/count"] = Reply(status=429, headers={"Retry-After": "3600"})
    site.pages["/whole"] = article("Whole", "<script>fetch('/count')</script>")
    urls = [site.url(path) for path in ["/whole", "/busy", "/down", "/bare"]]
    whole, busy, down, bare = sheaf.batch(urls, flags=["--render=always", "--concurrency=1"])
    assert "Whole" in whole and "Busy" in busy
    assert down == f"incomplete page: its request for {site.url('/data/down')} failed: http 503"
    assert bare.endswith("/app.js failed: http 404")


def test_shadow_trees_are_watched_and_waited_for(sheaf, site):
    grow = "const add = n => { tree.innerHTML += `<p class=p${n}>Paragraph ${n}.`;"
    grow += "if (n < 9) setTimeout(add, 150, n + 1) }; add(0)"
    site.pages["/"] = shell(f"const tree = root.attachShadow({{mode: 'open'}}); {grow}")
    for flag in ["--render=always", "--wait-for=.p9"]:
        assert "Paragraph 9." in sheaf.run("convert", site.url(), flag)


def test_what_a_style_sheet_hides_is_left_out_unless_a_click_may_unfold_it(sheaf, site):
    blurb, care = "It boils two litres in three minutes. " * 3, "Descale it with vinegar. " * 5
    site.pages["/"] = article(
        "Kettle",
        "<style>.x, .form-error { display: none }</style>"
        f"<p>It costs 30 euros. <span class=x>Sold out!</span><p>{blurb}<div class=x>{blurb}</div>"
        f"<div class=x>{care}</div><p class=form-error>Try again.<p class=x>Two years of warranty.",
    )
    site.pages["/form"] = article("Rooms", "<form><input name=children></form>")
    page = sheaf.run("convert", site.url(), "--render=always")
    assert "Sold out" not in page and "Try again" not in page and page.count("It boils") == 3
    assert "Descale" in page and "Two years" in page
    assert "# Rooms" in sheaf.run("convert", site.url("/form"), "--render=always")


def test_a_pages_own_token_and_cookies_work_beside_the_users(sheaf, site):
    script = "fetch('/api', {headers: {Authorization: 'Bearer own'}}); draw(document.cookie)"
    site.pages["/"] = Reply(status=302, headers={"Location": "/app", "Set-Cookie": "csrf=1"})
    site.pages["/app"] = shell(script)
    (sheaf.folder / "jar.txt").write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tsecret\t2\n")
    url = site.url().replace("//", "//me:pw@")
    assert sheaf.run("convert", url, "--render=auto", "--cookies=jar.txt").startswith("# csrf=1\n")
    assert dict(site.log)["/api"]["Authorization"] == "Bearer own"


def test_a_page_is_read_when_it_has_settled(sheaf, site):
    late = "addEventListener('load', () => setTimeout(draw, 490, 'Timer'))"
    shadow = "root.attachShadow({mode: 'open'}).innerHTML = '<h1>Shadow <slot></slot></h1>'"
    pages = {
        "Timer": shell(late, "<img src=/picture><video src=/film></video>"),
        "Fetched": shell(
            "fetch('/data').then(it => it.text()).then(it => setTimeout(draw, 300, it))"
        ),
        "Restless": shell("setInterval(() => { draw('Restless'); fetch('/poll') }, 100)"),
        "Shadow light": shell(f"root.innerHTML = '<b>light</b>'; {shadow}"),
        "Dialogs": shell(
            "alert(1); confirm(2); open('/popup'); onbeforeunload = () => 1; draw('Dialogs')"
        ),
        "Download": shell("draw('Download'); onload = () => location = '/file'"),
        "Arrived": shell("document.cookie = 'pass=1'; location = '/target'"),
        "Größe": Reply(shell("draw('Größe')"), headers={"Content-Type": "text/html"}),
    }
    site.pages |= {f"/{number}": page for number, page in enumerate(pages.values())}
    site.pages["/data"], site.pages["/target"] = (
        Reply("Fetched", delay=1.2),
        shell("draw('Arrived')"),
    )
    site.pages["/file"] = Reply("x", headers={"Content-Disposition": "attachment"})
    texts = sheaf.batch([site.url(f"/{n}") for n in range(len(pages))], flags=["--render=always"])
    assert [text.splitlines()[0] for text in texts] == list(pages)
    assert site.hits("/picture") + site.hits("/film") == []
    assert dict(site.log)["/target"]["Cookie"] == "pass=1"


def test_wait_for_and_its_timeout(sheaf, site):
    site.pages["/"] = shell("setTimeout(draw, 1500, 'Late')")
    assert sheaf.run("convert", site.url(), "--wait-for", "h1").startswith("# Late")
    error = sheaf.run("convert", site.url(), "--wait-for", ".no", "--timeout-ms=4000", code=1)
    assert "timeout: nothing matched `.no`" in error


def test_a_crawl_follows_links_that_scripts_draw(sheaf, site):
    site.pages["/"] = shell("draw('Top'); root.innerHTML += '<a href=/next>next</a>'")
    site.pages["/next"] = shell()
    sheaf.run("crawl", site.url(), "--out", "out", "--render", "auto")
    assert len(list(sheaf.folder.glob("out/*.md"))) == 2


def test_interact(sheaf, site):
    more = "<button onclick=\"setTimeout(() => list.innerHTML += '<li>b', 200)\">more</button>"
    site.pages["/"] = f"<ul id=list><li>a</ul>{more}"
    site.pages["/form"] = "<form action=/found method=get><input name=q><button>go</button></form>"
    site.pages["/found?q=rye"] = "<ul><li>rye</ul>"
    site.pages["/bare"] = "<p>No button.</p>"
    script = """for (const it of document.querySelectorAll('input')) it.value = 'rye';
        await null; document.querySelector('button').click() // the end"""
    schema = {"base_selector": "li", "fields": [{"name": "item", "type": "text"}]}
    urls = [site.url(), site.url("/form"), site.url("/bare")]
    found = sheaf.batch(urls, "interact", interaction=script, **schema)
    assert found[:2] == [[{"item": "a"}, {"item": "b"}], [{"item": "rye"}]]
    assert found[2].startswith("script failed: TypeError: Cannot read properties of null")
    assert "b" in sheaf.batch(urls[:1], "interact", interaction=script)[0].split()


@pytest.mark.parametrize(
    "js",
    [
        "({title: document.title, n: [1]});",
        "const n = [1]; ({title: document.title, n})",
        "const n = await [1]; return {title: document.title, n}",
        "async () => ({title: document.title, n: [1]})",
    ],
)
def test_eval(sheaf, site, js):
    site.pages["/"] = Reply(shell(""), headers={"Content-Security-Policy": "default-src 'none'"})
    assert sheaf.batch([site.url()], "eval", js=js) == [{"title": "App", "n": [1]}]


def test_a_script_that_throws_or_hangs_fails_only_its_page(sheaf, site):
    paths = ["/throws", "/spins", "/waits", "/fine"]
    site.pages |= dict.fromkeys(paths, article("Any"))
    js = """if (location.pathname == '/throws') throw new Error('no luck');
        while (location.pathname == '/spins');
        if (location.pathname == '/waits') await new Promise(() => {});
        return 1"""
    found = sheaf.batch([site.url(it) for it in paths], "eval", ["--timeout-ms=5000"], js=js)
    late = "timeout: the script had not finished after 5000 ms"
    assert found == ["script failed: Error: no luck", late, late, 1]


def test_screenshots(sheaf, site):
    tall = "<body style='margin:0'><div style='height:20000px'>Tall</div><img src=/picture>"
    site.pages |= {"/a/b": tall, "/a-b": article("Short"), "/..%2Fup": article("Odd")}
    paths = sheaf.batch([site.url(it) for it in site.pages], "screenshot", dir="new/shots")
    assert sorted(map(Path, paths)) == sorted((sheaf.folder / "new/shots").iterdir())
    sizes = [size_of(Path(path).read_bytes()) for path in paths]
    assert sizes[0][1] >= 20000 and sizes[1:] == [(1280, 800)] * 2
    assert site.hits("/picture")


def test_the_safe_defaults_hold(sheaf, site, sites):
    unnamed, named = sites(), sites()
    away = unnamed.url()
    tries = f"""fetch('{away}fetch'); new WebSocket('{away.replace("http", "ws")}socket');
        new Worker('/worker.js'); navigator.sendBeacon('{away}beacon'); open('{away}popup');
        fetch('/bounce'); fetch('{named.url("/open")}'); fetch('/own'); draw('Safe')"""
    frames = f"<iframe src={away}frame></iframe><iframe src=/hidden/frame></iframe>"
    frames += f"<iframe src=file:///etc/hostname></iframe><script src={away}script></script>"
    frames += f"<iframe sandbox=allow-scripts src=/inner></iframe><link rel=prefetch href={away}>"
    site.pages |= {
        "/robots.txt": "User-agent: *\nDisallow: /hidden",
        "/": shell(tries, frames),
        "/inner": f"<script>fetch('{away}inner'); fetch('/from-inner')</script>",
        "/worker.js": Reply(f"fetch('{away}w')", headers={"Content-Type": "text/javascript"}),
        "/bounce": Reply(status=302, headers={"Location": away}),
        "/leaves": shell(f"location = '{away}'"),
        "/hides": shell("location = '/hidden/page'"),
    }
    named.pages["/"] = article("Named")
    urls = [site.url(), site.url("/leaves"), site.url("/hides"), named.url()]
    flags = ["--render=always", "--header=X-Secret: s", f"--credentials-for={site.base}"]
    found = sheaf.batch(urls, flags=flags)
    assert [it[:15] for it in found[:3]] == [
        "Safe\n\nDrawn by ",
        "private address",
        "blocked by robo",
    ]
    assert unnamed.log == [] and site.hits("/hidden") == [] and site.hits("/from-inner")
    assert (
        dict(site.log)["/own"]["X-Secret"] == "s" and dict(named.log)["/open"]["X-Secret"] is None
    )


def test_without_a_browser(sheaf, site):
    urls = site.add(1)
    assert sheaf.run("convert", urls[0], PATH="").startswith("# Page")
    assert "apt install chromium" in sheaf.run("convert", urls[0], "--render=auto", code=1, PATH="")
    assert "cannot use" in sheaf.run(
        "convert", urls[0], "--render=auto", "--chromium=false", code=1
    )
    assert "cannot use" in sheaf.run("convert", urls[0], "--cdp-url", site.base, code=1)


def test_a_killed_job_leaves_nothing_behind(sheaf, site):
    process = sheaf.start(*sheaf.job(site.add(200)), "--render=always", "--concurrency=2")
    assert until(lambda: len(site.hits("/p/")) > 3) and sheaf.browsers()
    process.kill()
    process.communicate()
    assert until(lambda: sheaf.leftovers() == [], 20)


@pytest.mark.parametrize("victim", ["renderer", "browser"])
def test_a_crash_loses_no_page(sheaf, site, victim):
    process = sheaf.start(*sheaf.job(site.add(12), "eval", js="1", concurrency=3), "--strict")
    assert until(lambda: len(site.hits("/p/")) > 4)
    for it in sheaf.browsers():
        line = " ".join(it.info["cmdline"])
        if "--type=renderer" in line if victim == "renderer" else "--type=" not in line:
            it.kill()
    out, error = process.communicate(timeout=120)
    assert (process.returncode, out.count('"data":1')) == (0, 12), error
    assert sheaf.leftovers() == []


def test_running_browsers_share_the_pages_and_keep_their_own_tabs(sheaf, site, running):
    (first, one), (_, other) = running(), running()

    def tabs(browser):
        found = requests.get(f"{browser}/json", timeout=20).json()
        return [it["url"] for it in found if it["type"] == "page"]

    job = sheaf.job(site.add(20), "eval", js="1", concurrency=4, cdp_urls=[one, other])
    process = sheaf.start(*job, "--strict")
    assert until(lambda: all(any("/p/" in url for url in tabs(it)) for it in [one, other]))
    os.killpg(first.pid, 9)
    out, error = process.communicate(timeout=120)
    assert (process.returncode, out.count('"data":1')) == (0, 20), error
    assert until(lambda: tabs(other) == ["data:text/html,mine"], 10)


def test_serve_renders_when_the_operator_says_so(launch, site):
    host = launch(Serve, flags=["--render=auto"])
    keys = "<input id=q onkeydown=\"event.key == 'Enter' && draw(value)\">"
    site.pages |= {"/": shell(more=keys), "/late": shell("setTimeout(draw, 1200, 'Late')")}
    assert host.scrape(site.url())["markdown"].startswith("# Drawn")
    assert host.scrape(site.url("/late"), waitFor=1500)["markdown"].startswith("# Late")
    actions = [
        {"type": "click", "selector": "#q"},
        {"type": "write", "text": "Typed"},
        {"type": "press", "key": "."},
        {"type": "press", "key": "Enter"},
        {"type": "scroll", "direction": "down"},
        {"type": "executeJavascript", "script": "q.value"},
        {"type": "scrape"},
    ]
    document = host.scrape(site.url(), actions=actions, formats=["markdown", "screenshot"])
    assert document["markdown"].startswith("# Typed")
    assert document["actions"]["javascriptReturns"] == [{"type": "string", "value": "Typed."}]
    assert "<h1>Typed" in document["actions"]["scrapes"][0]["html"]
    assert size_of(base64.b64decode(document["screenshot"].split(",")[1])) == (1280, 800)
    missing = {"url": site.url(), "actions": [{"type": "click", "selector": ".no"}]}
    host.refuses(422, "nothing matches .no", "/v2/scrape", missing)


def test_routes_and_the_cookies_of_a_redirect_reach_the_page(sheaf, site):
    site.pages["/"] = article("App")
    site.pages["/in"] = Reply(status=302, headers={"Location": "/", "Set-Cookie": "csrf=2; Path=/"})
    urls = [site.url(it) for it in ["/#/a", "/#/b", "/in"]]
    found = sheaf.batch(urls, "eval", js="location.hash || document.cookie", concurrency=1)
    assert found == ["#/a", "#/b", "csrf=2"]


def test_bulk_and_crawl_save_each_route(sheaf, site):
    menu = "<nav><a href='#/'>Home</a><a href='#/a'>A</a><a href='#!/b'>B</a><a href='#top'>Up</a>"
    site.pages["/app/"] = shell(f'draw(`At ${{location.hash}}`); root.innerHTML += "{menu}"')
    site.pages["/app"] = Reply(status=301, headers={"Location": "/app/"})
    listed = [site.url(it) for it in ["/app#/a", "/app/#!/b", "/app/#top", "/app/#end"]]
    (sheaf.folder / "list.txt").write_text("\n".join(listed))
    for words in [
        ["bulk", "list.txt", "--out=listed"],
        ["crawl", site.url("/app/#/a"), "--out=crawled"],
    ]:
        sheaf.run(*words, "--render=auto", "--strict")
        files = (sheaf.folder / words[-1].removeprefix("--out=")).glob("*.md")
        headings = sorted(it.read_text().splitlines()[0] for it in files)
        assert headings == ["# At", "# At #!/b", "# At #/a"]


def test_a_service_worker_does_not_answer_for_later_pages(sheaf, site):
    worker = "onfetch = it => it.respondWith(new Response('Offline'))"
    site.pages["/sw.js"] = Reply(worker, headers={"Content-Type": "text/javascript"})
    register = "navigator.serviceWorker.register('/sw.js');"
    site.pages |= {f"/{name}": shell(f"{register} draw('{name}')") for name in "ABC"}
    urls = [site.url(f"/{name}") for name in "ABC"]
    texts = sheaf.batch(urls, flags=["--render=always"], concurrency=1)
    assert [text[0] for text in texts] == list("ABC") and site.hits("/sw.js") == []


def test_a_site_without_https_keeps_its_scripts(sheaf, site, running):
    """The loopback site stands as the proxy, since Chromium upgrades only public names."""
    origin = "http://shop.example.com"
    site.pages[f"{origin}/"] = shell("", "<script defer src=/app.js></script>")
    site.pages[f"{origin}/app.js"] = Reply(
        "draw('Old')", headers={"Content-Type": "text/javascript"}
    )
    for browser in ["--render=always", f"--cdp-url={running()[1]}"]:
        assert sheaf.run("convert", origin, "--proxy", site.base, browser).startswith("# Old")


def test_pages_that_bend_their_surroundings_are_still_read(sheaf, site):
    moved = "history.replaceState(0, '', '/docs/intro'); root.innerHTML = '<p><a href=next>On</a>'"
    site.pages |= {
        "/sandboxed": Reply(article("Boxed"), headers={"Content-Security-Policy": "sandbox"}),
        "/global": shell("var performance = 1; draw('Global')"),
        "/moved": shell(moved),
    }
    wanted = {"/sandboxed": "# Boxed", "/global": "# Global", "/moved": site.url("/docs/next")}
    for path, text in wanted.items():
        assert text in sheaf.run("convert", site.url(path), "--render=always")
