// Pick one of a chart's points: the nearest to a click, or the next by arrow key.

import { element } from "./dom.js";

const REACH = 24;
const STEPS = { ArrowRight: 1, ArrowUp: 1, ArrowLeft: -1, ArrowDown: -1, PageUp: 50, PageDown: -50 };

export class Points {
  #all = [];
  #at = -1;
  #ring = element("div", { className: "ring" });

  constructor(figure, onPick) {
    this.figure = figure;
    this.onPick = onPick;
    figure.addEventListener("click", (event) => this.#click(event));
    figure.addEventListener("keydown", (event) => this.#key(event));
  }

  /** The data of the point that is picked. */
  get picked() {
    return this.#all[this.#at]?.datum;
  }

  forget() {
    this.#at = -1;
  }

  /** Learn where a newly drawn view has its points, from left to right. */
  find(view) {
    const [left, top] = view.origin();
    const padding = view.padding();
    const drawing = this.figure.querySelector("svg");
    const zoom = drawing.clientWidth / drawing.viewBox.baseVal.width;
    const place = ({ x, y }) => ({ x: zoom * (x + left + padding.left), y: zoom * (y + top + padding.top) });
    this.#all = view
      .scenegraph()
      .root.items[0].items.flatMap((mark) => (mark.marktype === "symbol" ? mark.items : []))
      .filter(({ datum }) => "row" in datum)
      .map((item) => ({ ...place(item), datum: item.datum }))
      .sort((a, b) => a.x - b.x);
    this.#showRing();
  }

  #pick(at) {
    this.#at = Math.max(0, Math.min(at, this.#all.length - 1));
    this.#showRing();
    this.onPick();
  }

  #showRing() {
    const point = this.#all[this.#at];
    if (!point) return;
    Object.assign(this.#ring.style, { left: `${point.x}px`, top: `${point.y}px` });
    this.figure.append(this.#ring);
  }

  #click({ clientX, clientY }) {
    const { left, top } = this.figure.getBoundingClientRect();
    const distances = this.#all.map(({ x, y }) => Math.hypot(left + x - clientX, top + y - clientY));
    const least = Math.min(...distances);
    if (least <= REACH) this.#pick(distances.indexOf(least));
  }

  #key(event) {
    const steps = { ...STEPS, Home: -Infinity, End: Infinity };
    if (!(event.key in steps)) return;
    event.preventDefault();
    this.#pick(this.#at + steps[event.key]);
  }
}
