// What runs inside a page, to tell when it is ready and to read it. One expression, whose methods
// `visit.rs` calls.
({
  // A tree, and the open shadow trees within it.
  *trees(root) {
    yield root;
    for (const { shadowRoot } of root.querySelectorAll("*")) {
      if (shadowRoot) yield* this.trees(shadowRoot);
    }
  },

  // Resolves when the page has loaded and its content has not changed for `quiet` ms, or after `most`
  // ms. The timer is the page's own, so however busy the machine is, earlier ones have fired.
  async settled(quiet, most) {
    const key = Symbol.for("sheaf.changed");
    const touch = () => (window[key] = Date.now());
    if (!(key in window)) {
      Object.defineProperty(window, key, { value: Date.now(), writable: true });
      addEventListener("load", () => setTimeout(touch));
    }
    const watched = (window[Symbol.for("sheaf.watched")] ??= new WeakSet());
    const changes = { subtree: true, childList: true, characterData: true };
    const end = Date.now() + most;
    for (;;) {
      // What happened in a tree before it was found is unknown, so finding one counts as a change.
      for (const tree of this.trees(document)) {
        if (watched.has(tree)) continue;
        watched.add(tree);
        new MutationObserver(touch).observe(tree, changes);
        touch();
      }
      const isLoaded = document.readyState === "complete";
      const left = Math.min(isLoaded ? window[key] + quiet : Infinity, end) - Date.now();
      if (left <= 0) return;
      await new Promise((wake) => setTimeout(wake, Math.min(left + 5, quiet)));
    }
  },

  // Starts the quiet time again, after an action whose effect may come late.
  disturb() {
    const key = Symbol.for("sheaf.changed");
    if (key in window) window[key] = Date.now();
  },

  async appeared(selector) {
    while (![...this.trees(document)].some((tree) => tree.querySelector(selector))) {
      await new Promise((wake) => setTimeout(wake, 50));
    }
  },

  loadImages() {
    for (const image of document.querySelectorAll("img[loading=lazy]")) image.loading = "eager";
  },

  // The outermost elements with text that are not displayed, where the markup does not say so.
  *undisplayed(parent) {
    for (const element of [...parent.children, ...(parent.shadowRoot?.children ?? [])]) {
      if (element.matches("[hidden], script, style, template, noscript, select, svg, math")) continue;
      if (getComputedStyle(element).display !== "none") yield* this.undisplayed(element);
      else if (element.style?.display !== "none" && element.textContent.trim()) yield element;
    }
  },

  // Of those, the notices for another state, such as "Sold out", and the copies for another screen. The
  // rest may be what a click unfolds.
  unmeant() {
    const names = /(^|[\s_-])(error|invalid|success|loading|spinner|toast|sold-?out|out-of-stock)\b/i;
    const words = /^(soldout|outofstock|instock|loading|noresults?(found)?|addedto(cart|bag|basket))\W*$/;
    const letters = (text) => text.replace(/\s+/g, "").toLowerCase();
    const isNotice = (it) =>
      (names.test(`${it.id} ${it.className}`) || words.test(letters(it.textContent))) &&
      !it.closest("pre, code, [role=tabpanel]");
    let shown;
    const isCopy = (it) => (shown ??= letters(document.body.innerText)).includes(letters(it.textContent));
    try {
      const isLong = (it) => letters(it.textContent).length > 80;
      return [...this.undisplayed(document.body)].filter((it, nth) =>
        isLong(it) ? nth < 200 && isCopy(it) : isNotice(it),
      );
    } catch {
      // A form's field named `children` or `matches` hides that property.
      return [];
    }
  },

  // The document as it is shown: with open shadow trees in place, without `<noscript>`, and with `hidden`
  // on what is unmeant. Gives null past `most` characters. `served` is the address that it came from.
  html(most, served) {
    if (!location.protocol.startsWith("http")) throw `the tab went to ${location.href.slice(0, 80)}`;
    const inert = document.implementation.createHTMLDocument();
    const shown = (node) => {
      const copy = inert.importNode(node, node.localName === "template");
      const assigned = node.localName === "slot" ? node.assignedNodes() : [];
      const children = assigned.length ? assigned : (node.shadowRoot ?? node).childNodes;
      for (const child of children) copy.append(shown(child));
      return copy;
    };
    const hasShadows = [...this.trees(document)].length > 1;
    const root = document.documentElement ?? inert.documentElement;
    const unmeant = this.unmeant();
    for (const element of unmeant) element.setAttribute("hidden", "");
    const copy = hasShadows ? shown(root) : inert.importNode(root, true);
    for (const element of unmeant) element.removeAttribute("hidden");
    for (const hidden of copy.querySelectorAll("noscript")) hidden.remove();
    // An app that has changed its address has changed what its links mean.
    const hasMoved = location.href.split("#")[0] !== served.split("#")[0];
    if (hasMoved && !copy.querySelector("base[href]")) {
      const base = Object.assign(inert.createElement("base"), { href: location.href });
      copy.querySelector("head")?.prepend(base);
    }
    const html = (document.compatMode === "BackCompat" ? "" : "<!DOCTYPE html>") + copy.outerHTML;
    return html.length > most ? null : html.toWellFormed();
  },

  // The links that have a fragment.
  anchors() {
    const links = [...document.links].filter((it) => it.hash && it.protocol.startsWith("http"));
    const label = (link) => link.textContent.trim().slice(0, 500).toWellFormed();
    return links.slice(0, 50000).map((link) => ({ url: link.href, text: label(link) }));
  },

  // The next page in this tab starts without what this one stored.
  forget() {
    try {
      localStorage.clear();
      sessionStorage.clear();
    } catch {}
  },
})
