// Runs inside KWin 5 or 6, for one request. a11y adds the call to `serve`.
/* global KWin, callDBus, workspace */
/* exported serve */

const isKwin5 = Boolean(workspace.clientList);

/** @type {(rectangle: Rectangle) => Area} */
const toArea = (rectangle) => [rectangle.x, rectangle.y, rectangle.width, rectangle.height];

/** @type {(window: Native) => number} */
const idOf = (window) => parseInt(String(window.internalId).replace(/[^0-9a-f]/g, "").slice(-12), 16);

/** @type {() => Native[]} */
function stack() {
  /** @type {Native[]} */
  const all = Array.from(isKwin5 ? workspace.clientList() : workspace.stackingOrder);
  return all.filter((window) => !window.deleted && !window.desktopWindow).sort((a, b) => a.stackingOrder - b.stackingOrder);
}

/** @type {(window: Native) => WindowInfo["kind"]} */
function clientKind(window) {
  if (window.tooltip) return "tooltip";
  if (window.dock) return "panel";
  if (window.notification || window.criticalNotification || window.onScreenDisplay) return "notification";
  return window.popupWindow ? "popup" : "window";
}

/** @type {(window: Native) => WindowInfo} */
function describeClient(window) {
  // The app's buffer is larger than the frame if it has a shadow, and smaller if KWin draws a
  // border.
  const [frame, buffer] = [window.frameGeometry, window.bufferGeometry];
  const hasBorder = buffer.height < frame.height;
  const isHere = isKwin5 ? window.desktop === workspace.currentDesktop : window.desktops.includes(workspace.currentDesktop);
  return {
    id: idOf(window),
    pid: window.pid,
    app: String(window.resourceClass),
    // KWin appends a number to the captions of windows that have the same title.
    title: window.caption.replace(/ <\d+>\u200e?$/, ""),
    kind: clientKind(window),
    frame: toArea(hasBorder ? frame : buffer),
    client: toArea(buffer),
    content: toArea(hasBorder ? buffer : frame),
    owner: window.transientFor ? idOf(window.transientFor) : null,
    modal: Boolean(window.modal),
    minimized: Boolean(window.minimized),
    maximized: String(toArea(frame)) === String(toArea(workspace.clientArea(KWin.MaximizeArea, window))),
    focused: Boolean(window.active),
    shown: !window.minimized && !window.hidden && Boolean(window.onAllDesktops || isHere),
  };
}

/** @type {() => Scene} */
function describeWorkspace() {
  /** @type {any[]} */
  const screens = Array.from(isKwin5 ? Array(workspace.numScreens).keys() : workspace.screens);
  return {
    windows: stack().map(describeClient),
    displays: screens.map((screen, at) => ({
      name: screen.name || `monitor-${at + 1}`,
      bounds: toArea(workspace.clientArea(KWin.ScreenArea, screen, workspace.currentDesktop)),
      work_area: toArea(workspace.clientArea(KWin.MaximizeArea, screen, workspace.currentDesktop)),
      primary: at === 0,
    })),
    pointer: [workspace.cursorPos.x, workspace.cursorPos.y],
    is_shell_there: false,
  };
}

/** @type {(window: Native, request: ScriptRequest) => void} */
function commandClient(window, request) {
  if (request.verb === "activate") workspace[isKwin5 ? "activeClient" : "activeWindow"] = window;
  if (request.verb === "place") window.frameGeometry = { x: request.frame[0], y: request.frame[1], width: request.frame[2], height: request.frame[3] };
  if (request.verb === "minimize") window.minimized = true;
  if (request.verb === "maximize") window.setMaximize(true, true);
  if (request.verb === "unmaximize") window.setMaximize(false, false);
  if (request.verb === "close") window.closeWindow();
}

/** @type {(caller: string, token: string, request: ScriptRequest) => void} */
function serve(caller, token, request) {
  let reply = "";
  try {
    if (request.verb === "describe") reply = JSON.stringify(describeWorkspace());
    else stack().filter((window) => idOf(window) === request.id).forEach((window) => commandClient(window, request));
  } catch (error) {
    reply = String(error);
  }
  callDBus(caller, "/", "org.kde.kwin.A11y", "Answer", token, reply);
}
