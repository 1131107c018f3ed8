import type { VNode } from "preact";
import type { ShownImage } from "../../src/contracts/preview";
import { fileName, formatCount, formatNumber, Icon } from "../ui";
import "./image.css";

type Size = NonNullable<ShownImage["size"]>;

const sides = ({ width, height }: Size): string => `${formatNumber(width)} × ${formatNumber(height)}`;

export function describeImage({ size, scaled, numTokens, note }: ShownImage): string[] {
  const isScaled = size && scaled && sides(size) !== sides(scaled);
  return [
    size && sides(size),
    isScaled ? `scaled to ${sides(scaled)}` : undefined,
    numTokens === undefined ? undefined : formatCount(numTokens, "token"),
    note,
  ].filter((fact) => fact !== undefined);
}

/** A thumbnail with what the model makes of it. */
export function ImageCard({ image }: { image: ShownImage }): VNode {
  const name = image.name === undefined ? "Image in the row" : fileName(image.name).slice(0, 80);
  return (
    <span class="image-card" title={image.name?.slice(0, 500)}>
      {image.dataUrl ? (
        <img src={image.dataUrl} alt={name} decoding="async" />
      ) : (
        <span class="no-picture">
          <Icon name="file-media" />
        </span>
      )}
      <span class="image-facts">
        <span class="image-name">{name}</span>
        {describeImage(image).map((fact) => (
          <span key={fact} class="muted numeric">
            {fact}
          </span>
        ))}
      </span>
    </span>
  );
}
