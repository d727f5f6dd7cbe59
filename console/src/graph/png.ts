/** Turn an SVG file into a PNG. */
import { Problem } from "../api/client";
import { number } from "../ui/words";

// What every browser's canvas can hold.
const [LONGEST_SIDE, MOST_PIXELS] = [16_384, 64e6];
// Below this, names could not be read.
const LEAST_SCALE = 0.6;

export async function pngOf(svg: Blob): Promise<Blob> {
  const image = new Image();
  image.src = URL.createObjectURL(svg);
  await image.decode().finally(() => URL.revokeObjectURL(image.src));
  const { naturalWidth: width, naturalHeight: height } = image;
  const scale = Math.min(
    2,
    LONGEST_SIDE / Math.max(width, height),
    Math.sqrt(MOST_PIXELS / (width * height)),
  );
  if (scale < LEAST_SCALE) {
    throw new Problem(
      `This picture is ${number(width)} by ${number(height)} pixels, too big for a legible PNG.`,
      "Export it as SVG, which has no such limit.",
    );
  }
  const canvas = new OffscreenCanvas(Math.floor(width * scale), Math.floor(height * scale));
  canvas.getContext("2d")!.drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob({ type: "image/png" });
}
