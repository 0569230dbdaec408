import { MAX_SCORE, type Plugin } from "../framework.ts";
import { NodeAnswers } from "../node-answers.ts";

// Less than this is pulled in no time, and more than that for each container earns no further score.
const MIN_BYTES = 23 * 2 ** 20;
const MAX_BYTES_PER_CONTAINER = 1000 * 2 ** 20;

const holders = new NodeAnswers<boolean>();

/** Prefers nodes that have the pod's images. */
export const imageLocality: Plugin = {
  name: "ImageLocality",
  preScore({ pod: { spec } }, _, nodes) {
    const images = [...(spec.initContainers ?? []), ...spec.containers].map(({ image = "" }) => {
      const name = image.lastIndexOf(":") > image.lastIndexOf("/") ? image : `${image}:latest`;
      // An image that few nodes have counts for less, or all its pods would crowd onto those.
      return {
        name,
        share: nodes.filter(holders.to(name, ({ imageSizes }) => imageSizes.has(name))).length / nodes.length,
      };
    });
    if (images.every(({ share }) => share === 0)) return undefined;
    const maxBytes = MAX_BYTES_PER_CONTAINER * images.length;
    return {
      score({ imageSizes }) {
        const bytes = images.reduce((sum, { name, share }) => sum + Math.floor((imageSizes.get(name) ?? 0) * share), 0);
        const bounded = Math.min(Math.max(bytes, MIN_BYTES), maxBytes);
        return Math.floor((MAX_SCORE * (bounded - MIN_BYTES)) / (maxBytes - MIN_BYTES));
      },
    };
  },
};
