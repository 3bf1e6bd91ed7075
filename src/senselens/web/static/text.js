// Offsets count code points, as the server's do. JavaScript's own strings count UTF-16 units.

import { element } from "./dom.js";

const EMOJI = /\p{Extended_Pictographic}|\p{Regional_Indicator}/u;

export const length = (text) => Array.from(text).length;
export const slice = (text, start, end) => Array.from(text).slice(start, end).join("");

/** The text's words and what stands between them, with their offsets. */
export function segments(text) {
  let end = 0;
  return Array.from(new Intl.Segmenter(undefined, { granularity: "word" }).segment(text), (part) => {
    const start = end;
    end += length(part.segment);
    return { text: part.segment, start, end, isWord: part.isWordLike || EMOJI.test(part.segment) };
  });
}

/** One pair of brackets marks a target, as on the command line. */
export function unmark(marked) {
  const match = /^([^[\]]*)\[([^[\]\s][^[\]]*)\]([^[\]]*)$/.exec(marked);
  if (!match) return { text: marked, span: null };
  const [, before, target, after] = match;
  return { text: before + target + after, span: [length(before), length(before + target)] };
}

/** A use with its target marked, and at most `room` characters on either side. */
export function quote({ text, start, end }, room) {
  const first = Math.max(0, start - room);
  return element(
    "p",
    { className: "quote", dir: "auto" },
    (first ? "…" : "") + slice(text, first, start),
    start < end && element("mark", {}, slice(text, start, end)),
    slice(text, end, end + room) + (end + room < length(text) ? "…" : ""),
  );
}

/** The words of a list that is typed with commas or on lines. */
export const listed = (text) => text.split(/[,;\n，、،]/).map((word) => word.trim()).filter(Boolean);
