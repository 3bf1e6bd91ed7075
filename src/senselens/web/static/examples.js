// Texts in which one word has two senses.

import { unmark } from "./text.js";

export const EXAMPLES = [
  "She gave him a friendly wave just as a huge [wave] crashed onto the beach.",
  "The [bright] student opened the curtains, and bright sunlight filled the room.",
  "We sat on the [bank] of the river and wondered whether the bank would lend us the money.",
  "He gave us a [cold] stare and a bowl of cold soup.",
].map(unmark);
