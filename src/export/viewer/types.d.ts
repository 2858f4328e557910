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
  /** For each axis, rows of bin, reads, writes, alarms and others. Empty unless the trace is aggregated. */
  bins: number[][][];
}

/** From event `seq` on, a field holds `text`, last written by event `writerSeq` with stack `writerStack` (or -1). */
type FieldState = [seq: number, text: string, writerSeq: number, writerStack: number];

interface WatchedObject {
  name: string;
  id: number;
  /** Whether it has more fields than are listed. */
  partial: boolean;
  fields: { path: string; states: FieldState[] }[];
}

/** A run of values that starts at one place. */
type PlotPoint = [time: number, seq: number, least: number, most: number, last: number];

interface Plot {
  name: string;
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
  /** Rows of the heat map. */
  fields: string[];
  text: string;
  duration?: number;
  /** A system call that is timed at its return. */
  late?: boolean;
}

interface HeatCell {
  field: string;
  who: string;
  reads: number;
  writes: number;
}

interface Trace {
  command: string;
  complete: boolean;
  verified: boolean;
  reasons: string[];
  notices: string[];
  findings: { text: string; seq: number }[];
  moreFindings: number;
  shared: { text: string; seq: number }[];
  sharedCount: number;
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
  heat: HeatCell[];
  activity: { kind: string; name: string; site?: Frame; count: number; total_ns?: number }[];
  events: TraceEvent[];
}
