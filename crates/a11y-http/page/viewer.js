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

/** @type {{ rfb: RFB, access: Access } | undefined} */
let current;

/**
 * Trades the link's password for a token, which this tab keeps over a reload.
 * @returns {Promise<string[]>} The token and the desktop's name.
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
  rfb.addEventListener("connect", () => {
    if (current?.rfb !== rfb) return;
    const state = access === "watch" ? "You are watching." : "You have taken over. The agent waits.";
    show(`${notice} ${state}`.trim(), access);
    if (access === "control") rfb.focus();
  });
  socket.addEventListener("close", ({ reason }) => {
    if (current?.rfb !== rfb) return;
    current = undefined;
    if (access === "control") connect(token, "watch", reason || "The agent has the desktop again.");
    else show(reason || "The desktop or its viewer has ended.");
  });
}

// The clipboard is not shared, as the agent could read a password there afterwards.
typing.addEventListener("submit", (event) => {
  event.preventDefault();
  for (const character of text.value) {
    const code = character.codePointAt(0) ?? 0;
    // Beyond Latin-1, a keysym is the code point with this bit.
    current?.rfb.sendKey(code > 0xff ? code | 0x1000000 : code, null);
  }
  text.value = "";
  current?.rfb.focus();
});

// A new link in the same tab differs only after the `#`, which loads nothing by itself.
addEventListener("hashchange", () => location.reload());

const [token, name] = await logIn();
if (token) {
  document.title = `${name} - a11y desktop`;
  element("name", HTMLElement).textContent = name;
  button.addEventListener("click", () => connect(token, current?.access === "watch" ? "control" : "watch"));
  connect(token, "watch");
} else {
  show("This link is wrong or has been used. Open the newest one that a11y desktop view has printed.");
}
