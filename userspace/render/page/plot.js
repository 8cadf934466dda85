import { clamp, element, themeColor } from "./dom.js";

/** @import { View } from "./view.js" */

export const AXIS_HEIGHT = 20;
const SMALL_FONT = "11px system-ui, sans-serif";

/** A canvas whose width is a view, after a gutter for labels. All the plots of a timeline line up. */
export class Plot {
  left = 0;
  width = 1;

  /**
   * @param {View} view
   * @param {string} description
   * @param {number} height without the axis
   * @param {boolean} hasAxis
   */
  constructor(view, description, height, hasAxis) {
    this.view = view;
    this.height = height;
    this.hasAxis = hasAxis;
    this.canvas = element("canvas", { class: "plot", role: "img", "aria-label": description });
    this.canvas.style.height = `${height + (hasAxis ? AXIS_HEIGHT : 0)}px`;
    this.pen = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
  }

  /** @param {number} time */
  xOf(time) {
    return this.left + ((time - this.view.from) / this.view.width) * this.width;
  }

  /** @param {number} x */
  timeAt(x) {
    return this.view.from + ((x - this.left) / this.width) * this.view.width;
  }

  /** @param {number} width of the whole canvas */
  clear(width) {
    const { canvas, pen, view } = this;
    this.left = width < 560 ? 52 : 76;
    this.width = Math.max(1, width - this.left);
    const pixels = [width, parseFloat(canvas.style.height)].map((size) =>
      Math.round(size * devicePixelRatio),
    );
    if (canvas.width !== pixels[0] || canvas.height !== pixels[1]) [canvas.width, canvas.height] = pixels;
    pen.reset();
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = SMALL_FONT;
    pen.textBaseline = "middle";
    for (const { value, label } of view.axis.ticks(view.from, view.to, this.width)) {
      const x = this.xOf(value);
      pen.fillStyle = themeColor("grid");
      pen.fillRect(Math.round(x), 0, 1, this.height);
      const half = pen.measureText(label).width / 2;
      pen.fillStyle = themeColor("muted");
      if (this.hasAxis && x + half / 2 <= width)
        pen.fillText(label, Math.min(x - half, width - 2 * half), this.height + AXIS_HEIGHT / 2 + 1);
    }
  }

  /**
   * @param {string} text
   * @param {number} y
   */
  labelInGutter(text, y) {
    const { pen } = this;
    pen.font = SMALL_FONT;
    pen.fillStyle = themeColor("muted");
    const room = this.left - 6;
    const x = room - Math.min(room, pen.measureText(text).width);
    pen.fillText(text, x, clamp(y, 6, this.height - 4), room);
  }

  /**
   * @param {number} y
   * @param {string} color
   * @param {number[]} dashes
   */
  rule(y, color, dashes = []) {
    const { pen } = this;
    pen.strokeStyle = themeColor(color);
    pen.lineWidth = 1;
    pen.setLineDash(dashes);
    pen.stroke(new Path2D(`M${this.left} ${Math.floor(Math.min(y, this.height - 1)) + 0.5}h${this.width}`));
    pen.setLineDash([]);
  }

  /** @param {() => void} draw nothing that it draws reaches the gutter or the axis */
  inside(draw) {
    this.pen.save();
    this.pen.clip(new Path2D(`M${this.left} 0h${this.width}v${this.height}h${-this.width}z`));
    draw();
    this.pen.restore();
  }
}
