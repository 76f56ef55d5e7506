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

/** @type {(window: Native) => Described["kind"]} */
function sortOf(window) {
  if (window.tooltip) return "tooltip";
  if (window.dock) return "panel";
  if (window.notification || window.criticalNotification || window.onScreenDisplay) return "notification";
  return window.popupWindow ? "popup" : "window";
}

/** @type {(window: Native) => Described} */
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
    kind: sortOf(window),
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

/** @type {(window: Native, wish: Wish) => void} */
function commandClient(window, wish) {
  if (wish.verb === "activate") workspace[isKwin5 ? "activeClient" : "activeWindow"] = window;
  if (wish.verb === "place") window.frameGeometry = { x: wish.frame[0], y: wish.frame[1], width: wish.frame[2], height: wish.frame[3] };
  if (wish.verb === "minimize") window.minimized = true;
  if (wish.verb === "maximize") window.setMaximize(true, true);
  if (wish.verb === "unmaximize") window.setMaximize(false, false);
  if (wish.verb === "close") window.closeWindow();
}

/** @type {(caller: string, token: string, wish: Wish) => void} */
function serve(caller, token, wish) {
  let reply = "";
  try {
    if (wish.verb === "describe") reply = JSON.stringify(describeWorkspace());
    else stack().filter((window) => idOf(window) === wish.id).forEach((window) => commandClient(window, wish));
  } catch (error) {
    reply = String(error);
  }
  callDBus(caller, "/", "org.kde.kwin.A11y", "Answer", token, reply);
}
