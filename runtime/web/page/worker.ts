// Gives the checker files, and the browser's WebAssembly engine. `src/browser/glue.rs` is the other side.

interface Checker {
  memory: WebAssembly.Memory;
  check(): void;
  call(place: number, count: number, ...values: bigint[]): number;
}

const BLOCK = 1 << 20;
const MOST_ARGUMENTS = 9;
const NOT_IMPLEMENTED = 52;
const [RETURNED, TRAPPED, FAILED] = [0, 1, 2];

let checker: Checker;
let files: File[];
let calls: string[] = [];
let complaint = "";
let guest: WebAssembly.Memory | undefined;
const modules: WebAssembly.Module[] = [];
// A zip archive is read in many small steps, and each read of a file is slow.
let block = { file: -1, start: 0, bytes: new Uint8Array() };

/** Addresses from 2 GiB on arrive as negative numbers. */
function own(at: number, length: number): Uint8Array<ArrayBuffer> {
  return new Uint8Array(checker.memory.buffer, at >>> 0, length >>> 0);
}

function ofGuest(at: number, length: number): Uint8Array {
  return new Uint8Array(guest?.buffer ?? new ArrayBuffer(0), at, length >>> 0);
}

function fileAt(place: number): File {
  const file = files[place];
  if (!file) throw new RangeError("there is no such file");
  return file;
}

function readFile(file: number, offset: number, into: Uint8Array): void {
  const end = offset + into.length;
  if (block.file !== file || offset < block.start || end > block.start + block.bytes.length) {
    // Entries are not read in their order, so a small one must not cost a whole block.
    const isNext = block.file === file && offset <= block.start + block.bytes.length;
    const ahead = isNext && offset >= block.start ? BLOCK : BLOCK >> 4;
    const part = fileAt(file).slice(offset, Math.max(end, offset + ahead));
    block = {
      file,
      start: offset,
      bytes: new Uint8Array(new FileReaderSync().readAsArrayBuffer(part)),
    };
  }
  into.set(block.bytes.subarray(offset - block.start, end - block.start));
}

/** Whether `relaxed_madd` rounds once: a * a - 1 then keeps the 2^-60 of a = 1 + 2^-30. */
function fuses(): boolean {
  const code = [0, 32, 0, 253, 20, 32, 0, 253, 20, 32, 1, 253, 20, 253, 135, 2, 253, 33, 0, 11];
  const bytes = [0, 97, 115, 109, 1, 0, 0, 0, 1, 7, 1, 96, 2, 124, 124, 1, 124, 3, 2, 1, 0];
  bytes.push(7, 5, 1, 1, 102, 0, 0, 10, code.length + 2, 1, code.length, ...code);
  const probe = new Uint8Array(bytes);
  if (!WebAssembly.validate(probe)) return false;
  const madd = new WebAssembly.Instance(new WebAssembly.Module(probe)).exports.f;
  return (madd as (a: number, c: number) => number)(1 + 2 ** -30, -1) === 2 ** -29 + 2 ** -60;
}

function start(module: WebAssembly.Module): number {
  // Of the browser or the checker. The guest may catch it, and must not get the blame.
  let failure: unknown;
  let hasBegun = false;
  const answer =
    (place: number) =>
    (...given: (number | bigint)[]): number => {
      let errno = -1;
      try {
        if (!hasBegun) throw new Error("it makes a call before its entry point");
        if (guest && !failure) {
          const values = Array.from({ length: MOST_ARGUMENTS }, (_, at) => BigInt(given[at] ?? 0));
          errno = checker.call(place, given.length, ...values);
        }
      } catch (error) {
        failure = error;
      }
      if (errno < 0) throw new WebAssembly.RuntimeError("it was stopped in a call");
      return errno;
    };
  const wasi = Object.fromEntries(calls.map((name, place) => [name, answer(place)]));
  let ending = RETURNED;
  try {
    const { memory, _start } = new WebAssembly.Instance(module, { wasi_snapshot_preview1: wasi })
      .exports;
    guest = memory instanceof WebAssembly.Memory ? memory : undefined;
    hasBegun = true;
    (_start as () => void)();
  } catch (error) {
    // What a guest throws is no Error.
    const isItsOwn = error instanceof WebAssembly.RuntimeError || !(error instanceof Error);
    ending = isItsOwn ? TRAPPED : FAILED;
    complaint = error instanceof Error ? error.message : "it threw an exception";
  }
  guest = undefined;
  if (failure) throw failure;
  return ending;
}

/** Gives `otherwise` if the browser fails, and keeps its words. */
function attempt<T>(otherwise: T, step: () => T): T {
  try {
    return step();
  } catch (error) {
    complaint = String(error);
    return otherwise;
  }
}

const page = {
  tell_page(at: number, length: number): void {
    const reply: Reply = JSON.parse(new TextDecoder().decode(own(at, length)));
    if (reply.kind === "calls") calls = reply.names;
    else postMessage(reply);
  },
  file_count: (): number => files.length,
  file_size: (file: number): number => fileAt(file).size,
  read_text: (file: number, at: number, room: number): number =>
    new TextEncoder().encodeInto(file < 0 ? complaint : fileAt(file).name, own(at, room)).written,
  read_file: (file: number, offset: number, at: number, length: number): boolean =>
    attempt(false, () => {
      readFile(file, offset, own(at, length));
      return true;
    }),
  fuses,
  compile_module: (at: number, length: number): number =>
    attempt(-1, () => modules.push(new WebAssembly.Module(own(at, length))) - 1),
  start_guest: (module: number): number => start(modules[module] as WebAssembly.Module),
  guest_size: (): number => guest?.buffer.byteLength ?? 0,
  read_guest: (from: number, at: number, length: number): void =>
    own(at, length).set(ofGuest(from, length)),
  write_guest: (to: number, at: number, length: number): void =>
    ofGuest(to, length).set(own(at, length)),
};

/** The checker's standard library asks for seeds of hash tables, the environment and a clock. */
const system: Record<string, (a: number, b: number, c: number) => number> = {
  random_get(at, length) {
    crypto.getRandomValues(own(at, length));
    return 0;
  },
  environ_sizes_get(count, size) {
    own(count, 4).fill(0);
    own(size, 4).fill(0);
    return 0;
  },
  environ_get: () => 0,
  clock_time_get(_clock, _precision, at) {
    own(at, 8).fill(0);
    return 0;
  },
};

self.onmessage = async ({ data }: MessageEvent<Order>): Promise<void> => {
  try {
    files = data.files;
    const wasi = new Proxy(system, {
      get: (known, name: string) => known[name] ?? (() => NOT_IMPLEMENTED),
    });
    const { instance } = await WebAssembly.instantiate(data.checker, {
      page,
      wasi_snapshot_preview1: wasi,
    });
    checker = instance.exports as unknown as Checker;
    checker.check();
  } catch (error) {
    const cause = `the checker could not go on in this browser, perhaps for want of memory (${error})`;
    const verdict: Verdict = {
      kind: "verdict",
      line: "verify: incomplete",
      error: { kind: "incomplete", cause },
    };
    postMessage(verdict);
  }
};
