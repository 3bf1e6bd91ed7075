// Texts in which one word has two senses.

import { unmark } from "./text.js";

export const EXAMPLES = [
  "A wave of panic ran through the crowd as a huge [wave] crashed onto the beach.",
  "The [sharp] lawyer cut her finger on a sharp knife.",
  "We sat on the [bank] of the river and wondered whether the bank would lend us the money.",
  "He gave us a [cold] stare and a bowl of cold soup.",
].map(unmark);
