// What the page and its worker say to each other. `src/browser/mod.rs` writes the replies.

interface Order {
  checker: ArrayBuffer;
  /** The bundle, and then the reader's own data. */
  files: File[];
}

interface Run {
  run: string;
  variant: string;
  params: Record<string, unknown>;
  label: string | null;
  status: "completed" | "failed" | "aborted";
}

interface Opened {
  kind: "opened";
  question: string;
  head: string;
  sources: { alias: string; current: boolean; files: { name: string; sha256: string }[] }[];
  signers: { name: string | null; role: string; key: string }[];
  not_approved: string[];
  runs: Run[];
}

interface Mismatch {
  run: string | null;
  what: string;
  recorded: string;
  replayed: string;
}

interface Verdict {
  kind: "verdict";
  line: "verify: ok" | "verify: incomplete" | "verify: failed";
  /** What ended the check early. There is nothing else then. */
  error?: { kind: string; cause: string; remedy?: string };
  mismatches?: Mismatch[];
  unchecked?: { cause: string; remedy: string; runs: string[] }[];
  /** The runs that were not replayed, and have a custodian's receipt. */
  attested?: string[];
  notes?: string[];
  columns_only?: string[];
  /** The sources of which the reader gave a copy, and the files that are no such copy. */
  own_copies?: string[];
  strangers?: string[];
  /** HTML, as this checker has just rendered it. */
  report?: string | null;
}

type Reply =
  | Opened
  | Verdict
  | { kind: "calls"; names: string[] }
  | { kind: "doing"; text: string }
  | { kind: "replay"; run: string; has_ended: boolean };
