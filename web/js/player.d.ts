// What web/player exports. Internal: it may change with any release.

export interface ViewOptions {
  view: string | null;
  start: string | null;
  focus: string | null;
}

export interface Info {
  duration: number;
  start: number;
  /** The picture's natural size. */
  width: number;
  height: number;
  /** It keeps a readable size, and is dragged where it does not fit. */
  scrolls: boolean;
  description: string;
}

export interface Words {
  caption: string;
  commentary: string;
  readouts: [label: string, chips: { text: string; tone: string }[]][];
  legend: [colour: string, label: string][];
  /** Boxes are moving into place. */
  moving: boolean;
}

export interface CanvasPlayer {
  info(): Info;
  longestWords(): Words[];
  draw(at: number, clock: number | undefined, picture: HTMLCanvasElement, timeline?: HTMLCanvasElement): Words;
  advance(at: number, elapsed: number, speed?: number): number;
  step(at: number, forward: boolean): number;
  timeAt(x: number): number;
  select(x: number, y: number, at: number): object | undefined;
  pan(dx: number, dy: number): void;
  zoom(factor: number, x: number, y: number): void;
  fit(): void;
  restyle(dark: boolean): void;
  /** Only the `engine` module's players give one. */
  link(at: number): string | undefined;
  free(): void;
}

/** Gives nothing if the content needs the importers. */
export function play(content: Uint8Array, options: ViewOptions): CanvasPlayer | undefined;

export default function init(options: { module_or_path: BufferSource }): Promise<unknown>;
