/** The part of noVNC's client that the page uses. */
export default class RFB extends EventTarget {
  constructor(target: HTMLElement, channel: WebSocket);
  viewOnly: boolean;
  scaleViewport: boolean;
  disconnect(): void;
  focus(): void;
  sendKey(keysym: number, code: string | null, down?: boolean): void;
}
