import RFB from "./novnc/core/rfb.js";

/** @typedef {"watch" | "control"} Access */

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
function element(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no ${id}`);
  return found;
}

const status = element("status", HTMLElement);
const button = element("switch", HTMLButtonElement);
const typing = element("typing", HTMLFormElement);
const text = element("text", HTMLInputElement);

const ONLY_ASCII = "On a Wayland desktop, only the characters of a US keyboard can be typed.";
const KEYSYMS = { lastAscii: 0x7e, firstFunction: 0xfe00, unicode: 0x1000000 };

/** @type {{ rfb: RFB, access: Access } | undefined} */
let current;
// Firefox closes the socket before a reload has ended the script.
let isLeaving = false;
addEventListener("beforeunload", () => (isLeaving = true));

/**
 * Trades the link's password for a token, which this tab keeps over a reload.
 * @returns {Promise<string[]>} The token, the desktop's name and its kind.
 */
async function logIn() {
  const password = location.hash.slice(1);
  if (password) {
    history.replaceState(null, "", location.pathname);
    const response = await fetch("login", { method: "POST", body: password });
    if (response.ok) sessionStorage.setItem("login", await response.text());
  }
  return sessionStorage.getItem("login")?.split(" ") ?? [];
}

/**
 * @param {string} message
 * @param {Access} [access] It is left out while there is no connection.
 * @returns {void}
 */
function show(message, access) {
  status.textContent = message;
  button.hidden = !access;
  button.textContent = access === "control" ? "Hand back" : "Take over";
  typing.hidden = access !== "control";
  document.body.className = access ?? "";
}

/**
 * wayvnc would silently drop a character that its own layout lacks.
 * @param {number} keysym
 * @returns {boolean}
 */
function canType(keysym) {
  const isFunction = keysym >= KEYSYMS.firstFunction && keysym < KEYSYMS.unicode;
  return kind !== "wayland" || keysym <= KEYSYMS.lastAscii || isFunction;
}

/**
 * @param {string} token
 * @param {Access} access
 * @param {string} [notice] Why an earlier connection has ended.
 * @returns {void}
 */
function connect(token, access, notice = "") {
  current?.rfb.disconnect();
  show("Connecting…");
  const socket = new WebSocket(`ws://${location.host}/${access}?${token}`);
  const rfb = new RFB(element("screen", HTMLElement), socket);
  current = { rfb, access };
  rfb.viewOnly = access === "watch";
  rfb.scaleViewport = true;
  // Without its position, a key types what the person's own layout has on it.
  rfb.sendKey = (keysym, _position, down) => {
    if (canType(keysym)) RFB.prototype.sendKey.call(rfb, keysym, null, down);
    else status.textContent = `That key was left out. ${ONLY_ASCII}`;
  };
  sessionStorage.setItem("access", access);
  rfb.addEventListener("connect", () => {
    if (current?.rfb !== rfb) return;
    const state = access === "watch" ? "You are watching." : "You have taken over. The agent waits.";
    show(`${notice} ${state}`.trim(), access);
    if (access === "control") rfb.focus();
  });
  socket.addEventListener("close", ({ reason }) => {
    if (current?.rfb !== rfb || isLeaving) return;
    current = undefined;
    if (access === "control") connect(token, "watch", reason || "The agent has the desktop again.");
    else show(reason || "The desktop or its viewer has ended.");
  });
}

// The clipboard is not shared, as the agent could read a password there afterwards.
typing.addEventListener("submit", (event) => {
  event.preventDefault();
  const codes = [...text.value].map((character) => character.codePointAt(0) ?? 0);
  const keysyms = codes.map((code) => (code > 0xff ? code | KEYSYMS.unicode : code));
  if (!keysyms.every(canType)) {
    status.textContent = `Nothing was typed. ${ONLY_ASCII}`;
    return;
  }
  keysyms.forEach((keysym) => current?.rfb.sendKey(keysym, null));
  text.value = "";
  current?.rfb.focus();
});

// A new link in the same tab differs only after the `#`, which loads nothing by itself.
addEventListener("hashchange", () => location.reload());

const [token, name, kind] = await logIn();
if (token) {
  document.title = `${name} - a11y desktop`;
  element("name", HTMLElement).textContent = name;
  button.addEventListener("click", () => connect(token, current?.access === "watch" ? "control" : "watch"));
  connect(token, sessionStorage.getItem("access") === "control" ? "control" : "watch");
} else {
  show("This link is wrong or has been used. Open the newest one that a11y desktop view has printed.");
}
