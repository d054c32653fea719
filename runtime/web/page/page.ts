// Shows what the worker finds. A bundle's text only ever becomes text nodes; the one piece of HTML
// is the report, which the checker has rendered and escaped.

const MAX_BYTES = 4 * 2 ** 30;
const MAX_ROWS = 500;
const SETTLED: Record<string, string> = {
  matched: "Replayed in this browser just now, and every output matched.",
  "not checked in full": "Replayed in this browser just now, but not checked in full.",
  "not replayed": "Not replayed here, so its numbers are not confirmed.",
  attested: "Not replayed here. The custodian that holds the data has signed for its numbers.",
  differs: "Replayed in this browser just now, and it gave something else.",
};

function titleOf({ variant, params }: Run): string {
  const choices = Object.entries(params).map(([name, value]) => ` ${name}=${value}`);
  return variant + choices.join("");
}

function byId<T extends HTMLElement>(id: string): T {
  return document.getElementById(id) as T;
}

function make(tag: string, ...children: (Node | string)[]): HTMLElement {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}

/** The checker marks names and commands with backticks. */
function prose(text: string): (Node | string)[] {
  const sentence = text.replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase());
  return sentence.split("`").map((part, at) => (at % 2 ? make("code", part) : part));
}

function fill(id: string, children: Node[]): void {
  byId(id).replaceChildren(...children);
  const part = byId(id).closest<HTMLElement>("[data-optional]");
  if (part) part.hidden = children.length === 0;
}

function row(...cells: (Node | string)[]): HTMLElement {
  return make("tr", ...cells.map((cell) => make("td", cell)));
}

function shellWord(word: string): string {
  const path = word.startsWith("-") ? `./${word}` : word;
  return /^[\w./-]+$/.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`;
}

async function unpackChecker(): Promise<ArrayBuffer> {
  const text = atob(byId("checker").textContent ?? "");
  const packed = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) packed[at] = text.charCodeAt(at);
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).arrayBuffer();
}

const CAVEATS = document.querySelectorAll<HTMLElement>(".columns-only");
const input = byId<HTMLInputElement>("files");
const checkerBytes = unpackChecker();
const workerCode = URL.createObjectURL(
  new Blob([byId("worker").textContent ?? ""], { type: "text/javascript" }),
);
let current: Check | undefined;

/** One bundle, from the drop to the verdict. */
class Check {
  files: File[];
  private readonly worker = new Worker(workerCode);
  private readonly cells = new Map<string, HTMLElement>();
  private readonly replayed = new Set<string>();
  private opened: Opened | undefined;
  private hasEnded = false;

  constructor(files: File[]) {
    this.files = files;
    for (const id of ["mismatches", "unchecked", "notes", "runs", "digests", "report"])
      fill(id, []);
    for (const id of ["finish", "meaning", "own"]) byId(id).hidden = true;
    for (const caveat of CAVEATS) caveat.hidden = true;
    byId("question").textContent = "";
    byId("bundle").textContent = files[0]?.name ?? "";
    byId("progress").removeAttribute("value");
    this.say("checking", "Checking…", "It stays on this computer.", "starting");
    byId("stop").focus();
    this.worker.onmessage = ({ data }: MessageEvent<Reply>) => this.hear(data);
    this.worker.onerror = () => this.giveUp("the checker could not start in this browser");
    if (files.some((file) => file.size > MAX_BYTES)) {
      this.giveUp("a file is over 4 GiB, which is more than a browser can check");
      return;
    }
    checkerBytes.then(
      (checker) => this.worker.postMessage({ checker, files } satisfies Order),
      () => this.giveUp("this browser is too old to unpack the checker"),
    );
  }

  get hasOpened(): boolean {
    return this.opened !== undefined;
  }

  giveUp(cause: string): void {
    this.hear({
      kind: "verdict",
      line: "verify: incomplete",
      error: { kind: "incomplete", cause },
    });
  }

  end(): void {
    this.hasEnded = true;
    this.worker.terminate();
  }

  private say(state: string, headline: string, more: string, line: string): void {
    document.body.dataset.state = state;
    byId("headline").textContent = headline;
    byId("more").replaceChildren(...prose(more));
    byId("status").textContent = line;
  }

  private hear(reply: Reply): void {
    if (this.hasEnded) return;
    if (reply.kind === "doing") byId("status").textContent = reply.text;
    else if (reply.kind === "opened") this.outline(reply);
    else if (reply.kind === "verdict") this.conclude(reply);
    else if (reply.kind === "replay") {
      if (reply.has_ended) this.replayed.add(reply.run);
      this.mark(reply.run, reply.has_ended ? "replayed" : "replaying…");
      byId<HTMLProgressElement>("progress").value = this.replayed.size;
    }
  }

  private mark(run: string, words: string): void {
    this.cells.get(run)?.replaceChildren(words);
  }

  private outline(opened: Opened): void {
    this.opened = opened;
    byId("question").textContent = opened.question;
    byId<HTMLProgressElement>("progress").max = opened.runs.length + 1;
    const rows = opened.runs.slice(0, MAX_ROWS).map((run) => {
      const cell = make("span", "waiting");
      this.cells.set(run.run, cell);
      return row(titleOf(run), run.label ?? "", run.status, cell);
    });
    if (opened.runs.length > MAX_ROWS) rows.push(row(`and ${opened.runs.length - MAX_ROWS} more`));
    fill("runs", rows);
    byId<HTMLDetailsElement>("tried").open = true;

    const fact = (term: string, what: string, value: string): HTMLElement =>
      make("div", make("dt", term), make("dd", what, make("br"), make("code", value)));
    const data = opened.sources.flatMap(({ alias, current, files }) =>
      files.map(({ name, sha256 }) =>
        fact(
          "Data",
          `${name}, of ${alias}${current ? "" : ", in an earlier lock"}. SHA-256:`,
          sha256,
        ),
      ),
    );
    const people = opened.signers.map(({ name, role, key }) =>
      fact("Signed by", `${name}, as ${role}. Their key:`, key),
    );
    if (people.length === 0) people.push(fact("Signed by", "Nobody.", ""));
    fill("digests", [
      ...data.slice(0, MAX_ROWS),
      ...people,
      fact("Record", "Its latest entry:", opened.head),
    ]);
  }

  private conclude(verdict: Verdict): void {
    this.end();
    const { line, mismatches = [], unchecked = [], strangers = [], columns_only = [] } = verdict;
    this.files = this.files.filter(({ name }, at) => at === 0 || !strangers.includes(name));
    this.say(line.replace("verify: ", ""), ...this.inPlainWords(verdict), line);

    const differences = mismatches.slice(0, MAX_ROWS).map(({ run, what, recorded, replayed }) => {
      const its = this.opened?.runs.find((it) => it.run === run);
      const where = its ? `${titleOf(its)}: ${what}` : what;
      return row(where, make("code", recorded), make("code", replayed));
    });
    fill("mismatches", differences);
    const items = (texts: string[]): Node[] =>
      texts.map((text) => make("li", ...prose(`${text}.`)));
    fill("unchecked", items(unchecked.map(({ cause }) => cause)));
    const isOk = line === "verify: ok";
    const remarks = [
      ...(this.opened?.not_approved ?? []).map((warning) => `not approved: ${warning}`),
      ...(verdict.notes ?? []),
      ...(isOk || this.replayed.size === 0
        ? []
        : [byId("fuel").textContent?.trim().slice(0, -1) ?? ""]),
    ];
    fill("notes", items(remarks));

    const lacking = unchecked.flatMap(
      ({ remedy }) => /--data ([^=]+)=PATH/.exec(remedy)?.[1] ?? [],
    );
    const flags = [...lacking, ...(verdict.own_copies ?? [])].map(
      (it) => ` --data ${shellWord(it)}=PATH`,
    );
    byId("command").textContent =
      `dda verify ${shellWord(this.files[0]?.name ?? "")}${flags.join("")}`;
    byId("finish").hidden = line !== "verify: incomplete";
    byId("own").hidden = lacking.length + columns_only.length === 0;
    for (const caveat of CAVEATS) caveat.hidden = columns_only.length === 0;
    const isAttested = (verdict.attested ?? []).length > 0;
    byId("custodian").hidden = !isAttested || line !== "verify: incomplete";
    byId("meaning").hidden = !isOk || isAttested;
    byId("rendered").hidden = !verdict.report;
    byId<HTMLDetailsElement>("tried").open = false;
    this.settle(verdict);
    byId("headline").focus();
  }

  private inPlainWords(verdict: Verdict): [headline: string, more: string] {
    const { line, error, report, attested = [] } = verdict;
    const problem = error ? `${error.cause}.` : "";
    if (line === "verify: ok") {
      if (attested.length > 0)
        return [
          "A custodian that you trust vouches for these numbers",
          "Its receipts hold. The runs were attested, and not replayed here.",
        ];
      if (this.replayed.size === 0)
        return ["There are no results yet", "The record holds together."];
      return [
        report ? "Every number checks out" : "The runs check out, and there is no report yet",
        "This browser has run the analysis again, and got the same results.",
      ];
    }
    if (line === "verify: incomplete") {
      const more = `Nothing was found wrong, but not everything was checked${error ? `: ${problem}` : "."}`;
      return ["The check could not be finished here", more];
    }
    if (error?.kind === "input" && !this.opened) {
      const more = `${problem} Choose the zip file just as you got it, or ask for it again.`;
      return ["This file cannot be read as a bundle", more];
    }
    return ["Do not rely on these numbers", problem || "Something is not as the bundle says."];
  }

  /** Says of each run how it fared: in the list, and on its card in the report. */
  private settle({ error, report, mismatches = [], unchecked = [], attested }: Verdict): void {
    const signedFor = new Set(attested);
    const differing = new Set(mismatches.map(({ run }) => run));
    const open = new Set(unchecked.flatMap(({ runs }) => runs));
    const fate = (run: string): string => {
      if (differing.has(run)) return "differs";
      if (signedFor.has(run)) return "attested";
      if (!this.replayed.has(run)) return "not replayed";
      return open.has(run) || error ? "not checked in full" : "matched";
    };
    for (const run of this.cells.keys()) this.mark(run, fate(run));
    if (!report) return;
    const parsed = new DOMParser().parseFromString(report, "text/html");
    for (const link of parsed.querySelectorAll("a:not([href^='#'])")) {
      link.setAttribute("target", "_blank");
      link.setAttribute("rel", "noreferrer");
    }
    for (const card of parsed.querySelectorAll(".run")) {
      const found = fate(card.querySelector("dd code")?.textContent ?? "");
      const note = make("p", SETTLED[found] ?? "");
      note.className = found === "matched" ? "replayed" : "replayed open";
      card.querySelector("h3")?.after(note);
    }
    fill("report", [...parsed.body.children]);
  }
}

/** A zip file begins a new check. Other files are the reader's own data for the last one. */
function take(chosen: File[]): void {
  if (chosen.length === 0) return;
  const isZip = (file: File): boolean => /\.zip$/i.test(file.name);
  const earlier = current?.hasOpened && !chosen.some(isZip) ? current.files : [];
  current?.end();
  current = new Check([
    ...earlier,
    ...chosen.filter(isZip),
    ...chosen.filter((file) => !isZip(file)),
  ]);
}

input.addEventListener("change", () => {
  take([...(input.files ?? [])]);
  input.value = "";
});
for (const id of ["choose-own", "choose-key"])
  byId(id).addEventListener("click", () => input.click());
byId("stop").addEventListener("click", () => current?.giveUp("you stopped the check"));
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  take([...(event.dataTransfer?.files ?? [])]);
});
// A number's code is one of the things that a click on it is to show.
byId("report").addEventListener("click", ({ target }) => {
  const trace =
    target instanceof HTMLAnchorElement && target.matches(".claim") && target.hash.slice(1);
  const code = trace && byId(trace)?.closest(".run")?.querySelector("details");
  if (code) code.open = true;
});
