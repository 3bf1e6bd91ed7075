// The server's charts, fitted to the page's width and theme.

import { about, inTurn } from "./api.js";
import { darkness, draw } from "./assets/draw.js";

const LEAST_PLOT_WIDTH = 240;

export const colours = (spec) => (darkness.matches ? about.dark_theme : spec.config).range.category;

/** The function that shows a chart in `figure`. `onDraw` gets Vega's view after each drawing. */
export function figureIn(figure, onDraw = () => {}) {
  let chart;
  let drawnWidth;
  const redraw = inTurn(async () => {
    drawnWidth = figure.clientWidth;
    if (chart && drawnWidth) onDraw(await drawFitted(figure, chart, drawnWidth));
  });
  new ResizeObserver(() => figure.clientWidth !== drawnWidth && redraw()).observe(figure);
  darkness.addEventListener("change", redraw);
  return (spec) => {
    chart = spec;
    return redraw();
  };
}

/**
 * The page has its own headings, so the chart goes without its title. Where long labels leave too
 * little room for the data, it is drawn wider than the figure, which scales it down.
 */
async function drawFitted(figure, { title, ...spec }, width) {
  const narrowed = (config) => ({ ...config, legend: { ...config.legend, labelLimit: 0.7 * width } });
  const drawWith = (layout) =>
    draw(figure, { ...spec, ...layout, padding: 2, config: narrowed(spec.config) }, narrowed(about.dark_theme));
  if (spec.vconcat) return drawWith({}); // Vega-Lite cannot fit panels, so the figure scales them
  const view = await drawWith({ width, autosize: { type: "fit-x", contains: "padding" } });
  const least = Math.min(LEAST_PLOT_WIDTH, 0.55 * width);
  return view.width() < least ? drawWith({ width: least }) : view;
}
