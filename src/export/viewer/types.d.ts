// What src/export/html.c embeds in the page. Numbers that name a frame, stack, lane or object are indices.

/** A place on both axes: nanoseconds, then seq. */
type Place = [number, number];

interface Frame {
  function?: string;
  file?: string;
  line?: number;
  module?: string;
  offset?: string;
  /** The lines around `line`, starting at line `first`. */
  source?: { first: number; lines: string[] };
}

interface Stack {
  frames: number[];
  /** The position in `frames` of the first one in the user's code. */
  lead: number;
  who: string;
  /** That frame as `log` prints it, with the library function that it called. */
  site: string;
}

interface Lane {
  name: string;
  /** For each axis, rows of bin, and a count for each category. Empty unless the page is a sample. */
  bins: number[][][];
}

/** From event `seq` on, a field holds `text`, last written by event `writerSeq` with stack `writerStack` (or -1). */
type FieldState = [seq: number, text: string, writerSeq: number, writerStack: number];

interface WatchedObject {
  name: string;
  id: number;
  /** The seqs of a heap block's allocation and free. Each is 0 if the trace lacks it. */
  allocated?: number;
  freed?: number;
  /** Whether it has more fields than are listed. */
  partial: boolean;
  fields: { path: string; bytes: Bytes; states: FieldState[] }[];
}

/** A part of an object. */
type Bytes = [offset: number, size: number];

/** A value, or a run of values that starts at that place. Only a run has the last four. */
type PlotPoint = [time: number, seq: number, last: number, leastSeq?: number, least?: number, mostSeq?: number,
  most?: number];

interface Plot {
  name: string;
  object: number;
  bytes: Bytes;
  /** How many values each point stands for. */
  stride: number;
  points: PlotPoint[];
}

interface TraceEvent {
  at: Place;
  lane: number;
  tid: number;
  goroutine?: number;
  kind: string;
  stack: number;
  object?: number;
  text: string;
  /** An access has these two. The first is an index into `fieldSets`. */
  fields?: number;
  bytes?: Bytes;
  /** The system call that made an access. */
  via?: string;
  misuse?: string;
  /** Of the function, system call, probe, mark or signal. */
  name?: string;
  /** Of a return's call, or of a system call. */
  span?: [startTime: number, duration: number];
}

interface FindingStep {
  /** 0 for a line that is only text. */
  seq: number;
  role: string;
  text?: string;
}

interface Finding {
  severity: 'error' | 'warning' | 'remark';
  kind: string;
  title: string;
  note: string;
  /** The event to open on, or 0. */
  seq: number;
  steps: FindingStep[];
  /** If the steps are only examples, a filter for all `count` events. */
  search: string;
  count: number;
}

interface HeatCell {
  field: string;
  who: string;
  /** The seq of its first event, or 0 if the trace has only counts. */
  first: number;
  reads: number;
  writes: number;
}

interface Trace {
  command: string;
  complete: boolean;
  verified: boolean;
  reasons: string[];
  notices: string[];
  /** The lines that allocate blocks for --type. `taken` is false where the type could not be inferred. */
  type_sites: { object: string; taken: boolean; site: string }[];
  findings: Finding[];
  /** The trace's path, quoted for a shell. */
  input: string;
  /** How many events the trace has, and how many of them passed the export's filters. */
  recorded: number;
  total: number;
  first: Place;
  last: Place;
  binCount: number;
  lanes: Lane[];
  frames: Frame[];
  stacks: Stack[];
  objects: WatchedObject[];
  plots: Plot[];
  morePlots: boolean;
  fields: string[];
  fieldSets: number[][];
  heat: HeatCell[];
  activity: { kind: string; name: string; site?: Frame; count: number; failed?: number; total_ns?: number }[];
  events: TraceEvent[];
}
