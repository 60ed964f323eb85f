"""Compare schemas with their peers: compare.py RECORDS [COUNT].

RECORDS is the built `records` example. COUNT random XPaths are compared with lxml, from every
element of random pages. Each case of ../cases.json is compared with crawl4ai.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from lxml import html

TESTS = Path(__file__).parent.parent
AXES = """ancestor ancestor-or-self child descendant descendant-or-self following following-sibling
parent preceding preceding-sibling self""".split()
PREDICATES = """1;2;0;1.5;last();last()-1;position()<3;position()>=2;position()>last();position()!=2
position() mod 2=0;position()<=last();@class;@class='a';@n>9;not(@class);.='3';. < 5;text()
{p};{p};not({p});count({p})>1;{p}={p};{p}!={p};{p}<{p};{p}=true();{p} or @n=2;count({p})
contains(.,'2');starts-with(name(),'s');string-length()>3;id('k3 k7')/@n=@n""".replace("\n", ";")
VALUES = """substring({s},{n});substring({s},{n},{n});substring-before({s},{s});boolean({n})
substring-after({s},{s});translate({s},{s},{s});normalize-space({s});round({n});floor({n})
ceiling({n});{n} mod {n};{n}*{n} - {n};-{n}+{n};{n}={s};{s}>={n};{n}<{n}<{n};number({s})
string-length({s});contains({s},{s});local-name({p});{n} and {s}""".replace("\n", ";")
FILLERS = {
    "{n}": ["0", "2", "-1", "1.5", "-2.5", ".5", "(0 div 0)", "(1 div 0)", "(-1 div 0)", "@n"],
    "{s}": ["''", "'a'", "' a  é b '", "'12345'", "'23'", "' -4.5 '", "name()", "true()", "@class"],
}
rng = random.Random(1)


def ours(page: str, schemas: list[Any]) -> list[Any]:
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(page)
        file.flush()
        lines = "\n".join(map(json.dumps, schemas))
        out = subprocess.check_output([sys.argv[1], file.name], input=lines, text=True)
    return [json.loads(line) for line in out.splitlines()]


def element(depth: int, number: int) -> str:
    tag, mark = rng.choice(["div", "span", "section"]), rng.choice(["", ' class="a"', ' class="b"'])
    texts = ["", "", " ", *"12345"]
    children = range(rng.randrange(depth // 2, 4) if depth else 0)
    inner = "".join(element(depth - 1, number * 3 + k + 1) + rng.choice(texts) for k in children)
    return f'<{tag} n="{number}" id="k{number}"{mark}>{rng.choice(texts)}{inner}</{tag}>'


def fill(form: str, depth: int) -> str:
    for hole in ("{p}", *FILLERS):
        while hole in form:
            form = form.replace(hole, rng.choice(FILLERS.get(hole) or [path(depth - 1)]), 1)
    return form


def predicates(depth: int) -> str:
    forms = [form for form in PREDICATES.split(";") if depth > 0 or "{p}" not in form]
    return "".join(f"[{fill(form, depth)}]" for form in rng.sample(forms, rng.choice([0, 0, 1, 2])))


def path(depth: int) -> str:
    text = rng.choice(["./", "./", "./", ".//", "../", "//"])
    for index in range(rng.randint(1, 3)):
        test = rng.choice(["div", "span", "*", "*", "node()", "text()"])
        slash = rng.choice(["/", "/", "/", "//"]) if index else ""
        text += f"{slash}{rng.choice(AXES)}::{test}{predicates(depth)}"
    text += rng.choice(["", "", "", "/@n", "/@*[2]", "/@class/..", "/@n/ancestor::*[2]"])
    if depth > 0 and rng.random() < 0.2:
        return f"({text} | {path(depth - 1)}){predicates(depth - 1)}"
    return text


def against_lxml(count: int) -> int:
    faults = 0
    for _ in range(count // 100):
        page = f"<html><head></head><body>{element(3, 0)}</body></html>"
        summary = "concat(count(P), name(P), ':', P, ':', (P)[last()], ':', sum((P)/@n))"
        xpaths = [summary.replace("P", path(1)) for _ in range(70)]
        xpaths += [f"string({fill(rng.choice(VALUES.split(';')), 1)})" for _ in range(30)]
        fields = ([{"name": "v", "type": "xpath", "selector": xpath}] for xpath in xpaths)
        results = ours(page, [{"base_selector": "*", "fields": one} for one in fields])
        elements = list(html.document_fromstring(page).iter())
        for xpath, records in zip(xpaths, results, strict=True):
            if records != [{"v": node.xpath(xpath)} for node in elements]:
                print(f"lxml differs on {xpath}\n  in {page}")
                faults += 1
    return faults


def loosely(value: Any) -> Any:
    """Without what differs on purpose: white space and missing fields."""
    if isinstance(value, dict):
        return {key: loosely(item) for key, item in value.items() if item not in (None, {})}
    if isinstance(value, list):
        return [loosely(item) for item in value]
    return "".join(value.split()) if isinstance(value, str) else value


def against_crawl4ai() -> int:
    os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"  # or importing it may fetch a price list
    import crawl4ai

    faults = 0
    for case in json.loads((TESTS / "cases.json").read_text()):
        page, schema = (TESTS / "pages" / case["page"]).read_text(), case["schema"]
        kind = "XPath" if schema["baseSelector"].startswith("/") else "Css"
        theirs = getattr(crawl4ai, f"Json{kind}ExtractionStrategy")(schema).extract("", page)
        if loosely(theirs) != loosely(mine := ours(page, [schema])[0]):
            print(f"crawl4ai differs on {schema['name']}\n  {theirs}\n  {mine}")
            faults += 1
    return faults


if __name__ == "__main__":
    differences = against_lxml(int(sys.argv[2]) if sys.argv[2:] else 10_000) + against_crawl4ai()
    print(f"{differences} differences")
    sys.exit(differences > 0)
