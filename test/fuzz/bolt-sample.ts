const PAGE_BYTES = 256;
const [BRANCH, LEAF, META] = [1, 2, 4];

/** The smallest file of etcd's that has every kind of page: a branch, leaves, and buckets inside their values. */
export function boltSample(): Buffer {
  const revision = (number) => Buffer.concat([words(8, number).reverse(), Buffer.from("_"), words(8, 0)]);
  const change = (number) => [revision(number), Buffer.from(`0a022f611002180${number}20012a01623007`, "hex")];
  const inline = (pairs) => Buffer.concat([words(8, 0, 0), leaf(0, pairs)]);
  const pages = [
    meta(0),
    meta(1),
    leaf(2, [
      [Buffer.from("key"), words(8, 3, 0)],
      [Buffer.from("lease"), inline([[words(8, 7), Buffer.from("0807103c", "hex")]])],
      [Buffer.from("meta"), inline([[Buffer.from("finishedCompactRev"), revision(2)]])],
    ]),
    Buffer.concat([head(3, BRANCH, 2), words(8, 0, 4, 0, 5)]),
    leaf(4, [change(2)]),
    leaf(5, [change(3)]),
  ];
  return Buffer.concat(pages.map((page) => Buffer.concat([page], PAGE_BYTES)));
}

function meta(id: number): Buffer {
  const fields = Buffer.concat([words(4, 0xed0cdaed, 2, PAGE_BYTES, 0), words(8, 2, 0, 0, 6, id)]);
  const fnv1a = fields.reduce(
    (sum, byte) => BigInt.asUintN(64, (sum ^ BigInt(byte)) * 0x100000001b3n),
    0xcbf29ce484222325n,
  );
  return Buffer.concat([head(id, META, 0), fields, words(8, fnv1a)]);
}

function leaf(id: number, pairs: Buffer[][]): Buffer {
  const elements = pairs.map(([key, value], index) => {
    const distance = (pairs.length - index) * 16 + Buffer.concat(pairs.slice(0, index).flat()).length;
    return words(4, 0, distance, key.length, value.length);
  });
  return Buffer.concat([head(id, LEAF, pairs.length), ...elements, ...pairs.flat()]);
}

function head(id: number, kind: number, count: number): Buffer {
  return Buffer.concat([words(8, id), words(2, kind, count), words(4, 0)]);
}

function words(bytesEach: number, ...values: (number | bigint)[]): Buffer {
  return Buffer.concat(values.map((value) => Buffer.from(BigUint64Array.of(BigInt(value)).buffer, 0, bytesEach)));
}
