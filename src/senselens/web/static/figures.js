// The server's charts, fitted to the page's width and theme.

import { about, inTurn } from "./api.js";
import { darkness, draw } from "./assets/draw.js";

export const colours = (spec) => (darkness.matches ? about.dark_theme : spec.config).range.category;

/** The function that shows a chart in `figure`. `onDraw` gets Vega's view after each drawing. */
export function figureIn(figure, onDraw = () => {}) {
  let chart;
  let drawnWidth;
  const redraw = inTurn(async () => {
    drawnWidth = figure.clientWidth;
    if (chart && drawnWidth) onDraw(await draw(figure, ...fitted(chart, drawnWidth)));
  });
  new ResizeObserver(() => figure.clientWidth !== drawnWidth && redraw()).observe(figure);
  darkness.addEventListener("change", redraw);
  return (spec) => {
    chart = spec;
    return redraw();
  };
}

/** The page has its own headings, so the chart goes without its title. */
function fitted({ title, ...spec }, width) {
  const narrowed = (config) => ({ ...config, legend: { ...config.legend, labelLimit: 0.55 * width } });
  const layout = { width, padding: 2, autosize: { type: "fit-x", contains: "padding" } };
  return [{ ...spec, ...layout, config: narrowed(spec.config) }, narrowed(about.dark_theme)];
}
