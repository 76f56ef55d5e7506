// The messages that a11y and its scripts exchange. `src/compositor/scripted.rs` is the Rust side.

type Area = [x: number, y: number, width: number, height: number];

type ScriptRequest =
  | { verb: "describe"; at?: [number, number] | null }
  | { verb: "place"; id: number; frame: Area }
  | { verb: "activate" | "minimize" | "maximize" | "unmaximize" | "close"; id: number };

interface WindowInfo {
  id: number;
  pid: number;
  app: string;
  title: string;
  kind: "window" | "popup" | "tooltip" | "panel" | "notification";
  /** `frame` includes the compositor's border, `client` excludes it, and `content` also excludes the app's shadow. */
  frame: Area;
  client: Area;
  content: Area;
  owner: number | null;
  modal: boolean;
  minimized: boolean;
  maximized: boolean;
  focused: boolean;
  shown: boolean;
}

interface Scene {
  /** From the back to the front. */
  windows: WindowInfo[];
  displays: { name: string; bounds: Area; work_area: Area; primary: boolean }[];
  pointer: [number, number];
  is_shell_there: boolean;
}

interface Rectangle {
  x: number;
  y: number;
  width: number;
  height: number;
}

/** A compositor object, whose members differ between versions. */
type Native = Record<string, any>;

declare const Clutter: Native, Gio: Native, Main: Native, Meta: Native, global: Native;
declare const KWin: Native, workspace: Native;
declare function callDBus(service: string, path: string, name: string, member: string, ...values: string[]): void;
