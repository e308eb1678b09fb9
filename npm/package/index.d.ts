import type {
  CheckOutput,
  DiffOutput,
  DisasmOutput,
  ExplainOutput,
  InspectOutput,
  KernelsOutput,
  Loader,
  PlanOutput,
  Problem,
  SizeOutput,
  TargetsOutput,
  Verdict,
} from "./output.js";

export type * from "./output.js";

/** A whole file: a code object, a library, a wheel or any other package. */
export type Bytes = Uint8Array | ArrayBufferLike;

/** One file, or several that are judged as one, such as a library and its kernel files. A name may have folders. */
export type Input = Bytes | { name: string; bytes: Bytes }[];

export interface InspectOptions {
  /** What the answer calls the file. The default is `-`. For several files, the folder that their names begin with. */
  name?: string;
}

/** Each is as the flag of `gfxfit check`. */
export interface Question {
  /** Products, processors or target IDs, or what rocminfo printed. The default is every current GPU. */
  gpus?: string | string[];
  /** The GPUs are the devices of one host, in order. */
  together?: boolean;
  /** Such as `6.3`, `6.4.3-debian` or `latest`. The default is the newest that the input can link with, and for `plan` the newest of all. */
  rocm?: string;
  loader?: Loader;
  /** The version of the LLVM or the GCC whose OpenMP runtime is installed, such as "14". */
  loader_version?: string;
  /** By default, the system that the input is built for. */
  os?: Verdict["os"];
  /** As `NAME=VALUE`. */
  env?: string | string[];
  /** The text of a registry file. */
  registry?: string;
  /** An error or a log, to learn whether the input explains it. */
  error?: string;
  /** The targets that every bundle must hold, and no others. */
  expect_targets?: string;
  /** The targets that every bundle must hold, with or without others. The answer is in `expected_targets` too. */
  require_targets?: string;
  include?: string | string[];
  exclude?: string | string[];
}

export interface CheckOptions extends InspectOptions, Question {}

export interface DisasmOptions extends Question {
  /** Words that must all be in a kernel's name, target or file name. */
  filter?: string;
}

export interface KernelsOptions extends DisasmOptions {
  /** Count each kernel's instructions by class. */
  instructions?: boolean;
  /** `name`, `target`, a figure such as `vgprs` or, with `instructions`, a class such as `matrix`. The worst come first. */
  sort?: string;
  reverse?: boolean;
}

export interface DiffOptions extends Question {
  /** Some of `spills`, `occupancy`, `coverage`, `instructions` and `kernels`, or `none`. The default is the first four. */
  fail_on?: string | string[];
  /** The kernels and GPUs that may get worse: a list, or the text of an allow-list. */
  allow?: string | string[];
}

export interface Extracted {
  /** What the GPUs would load or, if none is named, every code object. */
  files: { name: string; target: string; source: string; bundle_offset: number | null; offset: number; bytes: Uint8Array }[];
  /** What could not be read. If there is any such thing, code objects may be missing. */
  problems: Problem[];
}

/** What is thrown if a question cannot be put. A damaged file throws nothing: see `problems`. */
export interface QuestionError extends Error {
  kind: "unknown-gpu" | "ambiguous-gpu" | "no-gpu" | "release" | "variables" | "registry" | "globs" | "too-large" | "option";
  /** What may have been meant, each of which can be asked about in its place. */
  candidates: string[];
}

/** An input that has been read. It goes back to the bytes for some answers, so leave them unchanged. */
export interface Build {
  inspect(): InspectOutput;
  check(options?: Question): CheckOutput;
  kernels(options?: KernelsOptions): KernelsOutput;
  disasm(options?: DisasmOptions): DisasmOutput;
  size(options?: Question): SizeOutput;
  /** With what the plan would save and lose of this build. */
  plan(options: Question): PlanOutput;
  diff(newer: Build, options?: DiffOptions): DiffOutput;
  extract(options?: Question): Extracted;
  /** Gives its memory back now, and not when it is collected. */
  free(): void;
}

/** Reads the input once, for any number of questions. */
export function open(input: Input, options?: InspectOptions): Build;

/** What `gfxfit inspect --json` prints. */
export function inspect(input: Input, options?: InspectOptions): InspectOutput;

/** What `gfxfit check --json` prints. */
export function check(input: Input, options?: CheckOptions): CheckOutput;

/** What `gfxfit kernels --json` prints. */
export function kernels(input: Input, options?: InspectOptions & KernelsOptions): KernelsOutput;

/** What `gfxfit disasm --json` prints. */
export function disasm(input: Input, options?: InspectOptions & DisasmOptions): DisasmOutput;

/** What `gfxfit size --json` prints. */
export function size(input: Input, options?: CheckOptions): SizeOutput;

/** What `gfxfit diff --json` prints. */
export function diff(older: Input, newer: Input, options?: DiffOptions): DiffOutput;

/** The code objects that `gfxfit extract` writes. */
export function extract(input: Input, options?: CheckOptions): Extracted;

/** What `gfxfit explain --json` prints for an error's name, number or message, or for a whole log. */
export function explain(text: string, options?: Question): ExplainOutput;

/** What `gfxfit plan --json` prints: the shortest list of targets for `gpus`, from the release `rocm` on. */
export function plan(options: Question): PlanOutput;

/** What `gfxfit targets --json` prints: every target, or those named. */
export function targets(names?: string | string[]): TargetsOutput;
