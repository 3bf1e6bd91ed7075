// A text whose words are picked by pointer or by keyboard.

import { element } from "./dom.js";
import { segments } from "./text.js";

const LONG_TEXT = 300;

export class Words {
  #parts = [];
  #words = [];
  #text;
  #anchor;
  #reached;

  /** `onPick` gets the start and end of each word or phrase that is picked, and whether by a click. */
  constructor(box, onPick) {
    this.box = box;
    this.onPick = onPick;
    box.addEventListener("pointerdown", (event) => this.#press(event));
    box.addEventListener("keydown", (event) => this.#key(event));
    new ResizeObserver(() => this.#scrollToTarget()).observe(box); // as when its view is shown
    // Assistive tools click without a pointer.
    box.addEventListener("click", (event) => event.detail || this.#pick(this.#wordOf(event.target)));
  }

  show(text, span, pinned) {
    const isNew = text !== this.#text;
    if (isNew) this.#build(text);
    this.#mark(span);
    if (isNew) this.#scrollToTarget();
    for (const word of this.#words) {
      word.node.classList.toggle("pinned", pinned.some((other) => overlaps(word, other)));
    }
  }

  /** `tints` gives, by a word's start, its `lean` from -1 to 1 and the `label` of its score. */
  tint(tints) {
    this.box.classList.toggle("tinted", tints.size > 0);
    for (const { node, start } of this.#words) {
      const { lean = 0, label = "" } = tints.get(start) ?? {};
      node.style.setProperty("--lean", Math.min(1, Math.abs(lean)));
      node.classList.toggle("low", lean < 0);
      Object.assign(node, { title: label, ariaDescription: label });
    }
  }

  #build(text) {
    this.#text = text;
    this.#anchor = undefined;
    this.#parts = segments(text).map((part) => {
      const node = element("span", part.isWord ? { role: "button" } : {}, part.text);
      return { ...part, node };
    });
    this.#words = this.#parts.filter((part) => part.isWord);
    const nodes = element("span"); // as the box's own children, a long text's words take seconds
    for (const part of this.#parts) nodes.append(part.node);
    this.box.replaceChildren(nodes);
    this.box.classList.toggle("long", text.length > LONG_TEXT);
  }

  #scrollToTarget() {
    const { box } = this;
    const top = box.querySelector(".target")?.offsetTop ?? 0;
    box.scrollTop = top - box.offsetTop - box.clientHeight / 2;
  }

  /** The whole text is one stop for the Tab key. */
  #mark(span) {
    const isTarget = (part) => Boolean(span) && overlaps(part, span);
    const stop = this.#words.find(isTarget) ?? this.#words[0];
    for (const part of this.#parts) part.node.classList.toggle("target", isTarget(part));
    for (const word of this.#words) {
      Object.assign(word.node, { ariaPressed: isTarget(word), tabIndex: word === stop ? 0 : -1 });
    }
  }

  #wordOf(node) {
    return this.#words.find((word) => word.node === node);
  }

  #reach(word, extend) {
    if (!extend || !this.#anchor) this.#anchor = word;
    this.#reached = word;
    return [Math.min(this.#anchor.start, word.start), Math.max(this.#anchor.end, word.end)];
  }

  #pick(word, extend = false, isClick = true) {
    if (!word) return;
    this.onPick(this.#reach(word, extend), isClick);
    word.node.focus();
  }

  #press(event) {
    const first = this.#wordOf(event.target);
    if (!first || event.button) return;
    const before = this.#words.filter((word) => word.node.ariaPressed === "true");
    this.#mark(this.#reach(first, event.shiftKey));
    const drag = new AbortController();
    const on = (name, listener) => addEventListener(name, listener, { signal: drag.signal });
    on("pointermove", ({ clientX, clientY }) => {
      const word = this.#wordOf(document.elementFromPoint(clientX, clientY));
      if (word) this.#mark(this.#reach(word, true));
    });
    on("pointerup", () => {
      drag.abort();
      this.#pick(this.#reached, true);
    });
    on("pointercancel", () => {
      drag.abort();
      this.#mark(before.length && [before[0].start, before.at(-1).end]);
    });
  }

  #key(event) {
    const at = this.#words.indexOf(this.#wordOf(event.target));
    const ahead = getComputedStyle(this.box).direction === "rtl" ? -1 : 1;
    const last = this.#words.length - 1;
    const places = { ArrowRight: at + ahead, ArrowLeft: at - ahead, Home: 0, End: last, Enter: at, " ": at };
    const down = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (at < 0 || !(down || event.key in places) || event.altKey || event.metaKey) return;
    event.preventDefault();
    this.#anchor ??= this.#words[at];
    this.#pick(down ? this.#inNextLine(at, down) : this.#words[places[event.key]], event.shiftKey, false);
  }

  /** The word of the line below, or with a `step` of -1 above, that stands nearest to this one. */
  #inNextLine(at, step) {
    const place = (word) => {
      const { left, top, width, height } = word.node.getClientRects()[0];
      return { word, x: left + width / 2, y: top + height / 2, height };
    };
    const isApart = (a, b) => Math.abs(a.y - b.y) > a.height / 2;
    const here = place(this.#words[at]);
    const line = [];
    for (let next = at + step; this.#words[next]; next += step) {
      const other = place(this.#words[next]);
      if (line.length && isApart(line[0], other)) break;
      if (isApart(here, other)) line.push(other);
    }
    return line.sort((a, b) => Math.abs(a.x - here.x) - Math.abs(b.x - here.x))[0]?.word;
  }
}

function overlaps(part, [start, end]) {
  return part.start < end && start < part.end;
}
