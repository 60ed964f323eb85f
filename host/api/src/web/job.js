
// The open job, which the address's fragment names, and the list of all jobs.

const ROUTES = { crawl: "v2/crawl", batch: "v2/batch/scrape" };
const POLL_MILLIS = 700;
const PAGES_A_STEP = 25;
const SHOWN_REASONS = 30;
const SHOWN_FAILURES = 100;
let open = null;

const stateOf = (job) => (job.status === "scraping" ? "running" : job.status);

function openJob() {
  const [, kind, id] = location.hash.match(/^#(crawl|batch)\/([\w-]+)$/) ?? [];
  open = id ? { id, path: `${ROUTES[kind]}/${id}`, wanted: PAGES_A_STEP, listed: 0 } : null;
  $("job").hidden = true;
  $("pages").replaceChildren();
  $("failures").replaceChildren();
  if (open) {
    warn("");
    hidePage();
    watch(open);
  }
}

// At the edge, these polls are also what moves the job on.
async function watch(view) {
  const turn = (view.turn = Symbol());
  const isCurrent = () => open === view && view.turn === turn;
  while (isCurrent()) {
    try {
      const job = await call("GET", `${view.path}?limit=0`);
      if (!isCurrent()) return;
      if (job.status !== view.job?.status) listJobs();
      view.job = job;
      showStatus(job);
      await Promise.all([listPages(view, isCurrent), listFailures(view, isCurrent)]);
      if (job.status !== "scraping") return;
    } catch (error) {
      if (!isCurrent()) return;
      const isFinal = !view.job || error.status === 404;
      if (isFinal) return warn(error.message);
      warn(`${error.message} Trying again.`, $("job-note"));
    }
    await pause(POLL_MILLIS);
  }
}

function showStatus(job) {
  const { completed, failed, total, status } = job;
  $("job-url").textContent = job.url;
  $("job-kind").textContent = job.kind;
  $("job-state").textContent = stateOf(job);
  $("job-state").className = `state ${stateOf(job)}`;
  Object.assign($("job-progress"), { max: total + failed || 1, value: completed + failed });
  const counts = { Saved: completed, Failed: failed, Pending: total - completed };
  const tile = ([name, count]) => make("div", {}, make("dt", {}, name), make("dd", {}, number(count)));
  $("job-tiles").replaceChildren(...Object.entries(counts).map(tile));
  warn([job.error, job.warning].filter(Boolean).join("; "), $("job-note"));
  $("cancel").hidden = status !== "scraping";
  $("resume").hidden = status !== "cancelled" && status !== "failed";
  $("download-jsonl").hidden = $("download-markdown").hidden = !completed;
  if ($("job").hidden) {
    $("job").hidden = false;
    $("job").firstElementChild.scrollIntoView({ block: "nearest" });
  }
}

function row(title, detail, onclick, ...more) {
  const button = make("button", { onclick }, make("b", {}, title), make("small", {}, detail));
  return make("li", {}, button, ...more);
}

// The server may give fewer pages than were asked for, when they are large.
async function* readPages(path, skip, end) {
  while (skip < end) {
    const { data } = await call("GET", `${path}?skip=${skip}&limit=${end - skip}`);
    if (!data.length) return;
    skip += data.length;
    yield* data;
  }
}

async function listPages(view, isCurrent) {
  const end = Math.min(view.wanted, view.job.completed);
  $("more").hidden = end === view.job.completed;
  if (!end) $("pages").replaceChildren(note("None.", "li"));
  for await (const page of readPages(view.path, view.listed, end)) {
    if (!isCurrent()) return;
    if (!view.listed++) $("pages").replaceChildren();
    const { title, sourceURL, url, fetchMs = 0 } = page.metadata;
    const way = url && url !== sourceURL ? `${sourceURL} → ${url}` : sourceURL;
    const show = () => showPage(page).catch((error) => warn(error.message));
    $("pages").append(row(title ?? sourceURL, way, show, note(`${number(fetchMs)} ms`)));
  }
}

async function listFailures(view, isCurrent) {
  const { failed, status } = view.job;
  // Each read gives every failure, so a running job's are read seldom.
  const isEarly = status === "scraping" && Date.now() < view.failuresDue;
  if (failed === view.failed || isEarly) return;
  const all = failed ? await call("GET", `${view.path}/errors`) : { byReason: {} };
  if (!isCurrent()) return;
  Object.assign(view, { failed, failuresDue: Date.now() + 2000 + failed });
  const opened = [...$("failures").querySelectorAll("[open]")].map((it) => it.reason);
  const reasons = Object.entries(all.byReason).sort((a, b) => b[1] - a[1]);
  const shown = reasons.slice(0, SHOWN_REASONS).map(([reason, count]) => {
    const bar = make("progress", { max: reasons[0][1], value: count });
    const summary = make("summary", {}, make("span", {}, reason), bar, make("b", {}, number(count)));
    const properties = { className: "reason", reason, open: opened.includes(reason) };
    return make("details", properties, summary, ...examples(all, reason, count));
  });
  const hidden = reasons.length - shown.length;
  if (hidden) shown.push(note(`And ${number(hidden)} more reasons.`, "p"));
  $("failures").replaceChildren(...(shown.length ? shown : [note("None.", "p")]));
}

function examples({ errors, robotsBlocked }, reason, count) {
  if (reason === "duplicate") return [note("These URLs led to pages that were saved already.", "p")];
  const failures =
    reason === "blocked by robots.txt"
      ? robotsBlocked.map((url) => ({ url, error: reason }))
      : errors.filter((failure) => failure.reason === reason);
  const item = ({ url, error }) => make("li", {}, link(url), " ", note(error === reason ? "" : error));
  const items = failures.slice(0, SHOWN_FAILURES).map(item);
  const more = count > items.length ? [note(`And ${number(count - items.length)} more.`, "p")] : [];
  return [make("ul", {}, ...items), ...more];
}

let nextListing;
let listed;

async function listJobs() {
  let jobs;
  try {
    ({ jobs } = await call("GET", "sheaf/jobs"));
  } catch (error) {
    if (!listed) warn(error.message);
  }
  clearTimeout(nextListing);
  const mayChange = jobs ? jobs.some((job) => job.status === "scraping") : listed;
  if (mayChange) nextListing = setTimeout(listJobs, 3000);
  // Redrawing takes the keyboard's focus away, so it is done only for a change.
  if (!jobs || listed === JSON.stringify(jobs)) return;
  listed = JSON.stringify(jobs);
  const rows = jobs.slice(0, 500).map((job) =>
    row(
      job.url,
      `${job.kind} · ${new Date(job.createdAt).toLocaleString()}`,
      () => go(`#${job.kind}/${job.id}`),
      note(`${number(job.completed)} saved, ${number(job.failed)} failed`),
      make("span", { className: `state ${stateOf(job)}` }, stateOf(job)),
    ),
  );
  $("jobs").replaceChildren(...(rows.length ? rows : [note("No crawls or batches yet.", "li")]));
}

function go(fragment) {
  if (location.hash !== fragment) history.pushState(null, "", fragment || location.pathname);
  openJob();
}

async function downloadJob(ending, write) {
  const { id, path, job } = open;
  const parts = [];
  for await (const page of readPages(path, 0, job.completed)) parts.push(write(page));
  download(`${job.kind}-${id}.${ending}`, parts);
}

function withFrontMatter({ markdown = "", metadata: { sourceURL, url = sourceURL, title = "" } }) {
  const facts = { url: sourceURL, ...(url !== sourceURL && { redirected_to: url }), title };
  const lines = Object.entries(facts).map(([key, text]) => `${key}: ${JSON.stringify(text)}\n`);
  return `---\n${lines.join("")}---\n\n${markdown}\n\n`;
}

async function change(work) {
  const view = open;
  await work(view);
  watch(view);
}

action("cancel", () => change((view) => call("DELETE", view.path)));
action("resume", () => change((view) => call("POST", `sheaf/jobs/${view.id}/resume`)));
action("more", () => change((view) => (view.wanted += 4 * PAGES_A_STEP)));
action("download-jsonl", () => downloadJob("jsonl", (page) => `${JSON.stringify(page)}\n`));
action("download-markdown", () => downloadJob("md", withFrontMatter));
