// Draws charts, in saved pages and in the explorer alike.

export const darkness = matchMedia("(prefers-color-scheme: dark)");

const OPTIONS = {
  actions: false,
  ast: true, // interprets expressions, since the pages' policy forbids eval
  defaultStyle: false,
  renderer: "svg",
  tooltip: { disableDefaultStyle: true },
};
const views = new WeakMap();

/** Draw `spec` in `element`, in place of the chart before it, and return Vega's view. */
export async function draw(element, spec, darkTheme) {
  const config = darkness.matches ? darkTheme : spec.config;
  const sheet = document.createElement("div");
  const { view } = await vegaEmbed(sheet, { ...spec, config }, OPTIONS);
  views.get(element)?.finalize();
  views.set(element, view);
  element.replaceChildren(sheet);
  return view;
}

/** Fill a saved page's figures. */
export function drawAll({ charts, dark }) {
  const figures = document.querySelectorAll("figure");
  const all = () => charts.forEach((spec, at) => draw(figures[at], spec, dark));
  darkness.addEventListener("change", all);
  all();
}
