// The body of a11y's extension for GNOME Shell. a11y prepends the imports when it installs it.
/* global Clutter, Gio, Main, Meta, global */
/* exported Service */

const INTERFACE = `<node><interface name="org.gnome.Shell.Extensions.A11y">
  <method name="Call"><arg type="s" direction="in"/><arg type="s" direction="out"/></method>
</interface></node>`;

/** @type {(rectangle: Rectangle) => Area} */
const areaOf = ({ x, y, width, height }) => [x, y, width, height];

/** @type {(window: Native) => WindowInfo["kind"]} */
function kindOf(window) {
  const { DROPDOWN_MENU, POPUP_MENU, COMBO, OVERRIDE_OTHER, DND, TOOLTIP, DOCK } = Meta.WindowType;
  const type = window.get_window_type();
  if (type === TOOLTIP) return "tooltip";
  if (type === DOCK) return "panel";
  return [DROPDOWN_MENU, POPUP_MENU, COMBO, OVERRIDE_OTHER, DND].includes(type) ? "popup" : "window";
}

/** @type {(window: Native) => WindowInfo} */
function describeWindow(window) {
  const [outer, buffer] = [window.get_frame_rect(), window.get_buffer_rect()];
  // Only an X11 window has a border that the compositor draws.
  const inner = window.frame_rect_to_client_rect(outer);
  const hasBorder = window.get_client_type() === Meta.WindowClientType.X11 && inner.height < outer.height;
  // The overview, a shell menu or a shell prompt receives every key.
  const shellHasKeys = Main.modalCount > 0 || Main.overview.visible;
  return {
    id: window.get_id(),
    pid: window.get_pid(),
    app: window.get_wm_class_instance() ?? "",
    title: window.get_title() ?? "",
    kind: kindOf(window),
    frame: areaOf(hasBorder ? outer : buffer),
    client: areaOf(hasBorder ? inner : buffer),
    content: areaOf(hasBorder ? inner : outer),
    owner: window.get_transient_for()?.get_id() ?? null,
    modal: window.get_window_type() === Meta.WindowType.MODAL_DIALOG,
    minimized: window.minimized,
    maximized: window.maximized_horizontally && window.maximized_vertically,
    focused: window.has_focus() && !shellHasKeys,
    shown: !window.minimized && window.located_on_workspace(global.workspace_manager.get_active_workspace()),
  };
}

/** @type {() => Native[]} */
function stackedWindows() {
  /** @type {Native[]} */
  const actors = global.get_window_actors();
  return actors.filter((actor) => !actor.is_destroyed()).map((actor) => actor.meta_window);
}

/** @type {(at: [number, number]) => boolean} */
function isShellAt([x, y]) {
  let actor = global.stage.get_actor_at_pos(Clutter.PickMode.REACTIVE, x, y);
  while (actor && !(actor instanceof /** @type {Function} */ (Meta.WindowActor))) actor = actor.get_parent();
  return !actor || Main.overview.visible || Main.modalCount > 0;
}

/** @type {(at?: [number, number] | null) => Scene} */
function describeShell(at) {
  const windows = stackedWindows().map(describeWindow);
  // A denied window could not be blanked in the overview, so report no display to capture.
  /** @type {(Rectangle & {index: number})[]} */
  const monitors = Main.overview.visible ? [] : Main.layoutManager.monitors;
  const [x, y] = global.get_pointer();
  return {
    windows,
    displays: monitors.map((monitor) => ({
      name: `monitor-${monitor.index + 1}`,
      bounds: areaOf(monitor),
      work_area: areaOf(Main.layoutManager.getWorkAreaForMonitor(monitor.index)),
      primary: monitor.index === Main.layoutManager.primaryIndex,
    })),
    pointer: [x, y],
    is_shell_there: at ? isShellAt(at) : false,
  };
}

/** @type {(window: Native, request: ScriptRequest) => void} */
function commandWindow(window, request) {
  // Since GNOME 49, `maximize` and `unmaximize` take no direction.
  const both = window.maximize.length > 0 ? [Meta.MaximizeFlags.BOTH] : [];
  if (request.verb === "activate") Main.activateWindow(window, global.display.get_current_time_roundtrip());
  if (request.verb === "place") window.move_resize_frame(true, ...request.frame);
  if (request.verb === "minimize") window.minimize();
  if (request.verb === "maximize") window.maximize(...both);
  if (request.verb === "unmaximize") window.unmaximize(...both);
  if (request.verb === "close") window.delete(global.display.get_current_time_roundtrip());
}

class Service {
  enable() {
    this.exported = Gio.DBusExportedObject.wrapJSObject(INTERFACE, this);
    this.exported.export(Gio.DBus.session, "/org/gnome/Shell/Extensions/A11y");
  }

  disable() {
    this.exported.unexport();
    this.exported = null;
  }

  /** @param {string} text */
  Call(text) {
    /** @type {ScriptRequest} */
    const request = JSON.parse(text);
    if (request.verb === "describe") return JSON.stringify(describeShell(request.at));
    const window = stackedWindows().find((window) => window.get_id() === request.id);
    if (window) commandWindow(window, request);
    return "";
  }
}
