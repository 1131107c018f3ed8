// NumPy's two generators, as far as the trainers use them to choose rows. A seed is a whole number below 2^32.

interface Generator {
  /** 32 random bits. */
  next(): number;
}

/** Uniform in `[0, max]`, by masking and drawing again. */
function upTo(generator: Generator, max: number): number {
  if (max === 0) return 0;
  const mask = -1 >>> Math.clz32(max);
  for (;;) {
    const value = (generator.next() & mask) >>> 0;
    if (value <= max) return value;
  }
}

/** `generator.permutation(length)` */
export function permutation(generator: Generator, length: number): Uint32Array {
  const order = new Uint32Array(length).map((_, index) => index);
  for (let last = length - 1; last > 0; last--) {
    const other = upTo(generator, last);
    const moved = order[other];
    order[other] = order[last];
    order[last] = moved;
  }
  return order;
}

/** `np.random` after `np.random.seed(seed)`: the Mersenne Twister. */
export class GlobalRandom implements Generator {
  private readonly state = new Uint32Array(624);
  private at = 0;

  constructor(seed: number) {
    const { state } = this;
    state[0] = seed;
    for (let at = 1; at < 624; at++) state[at] = Math.imul(1812433253, state[at - 1] ^ (state[at - 1] >>> 30)) + at;
  }

  next(): number {
    const { state, at } = this;
    this.at = (at + 1) % 624;
    const joined = (state[at] & 0x80000000) | (state[this.at] & 0x7fffffff);
    let value = state[(at + 397) % 624] ^ (joined >>> 1) ^ (joined & 1 ? 0x9908b0df : 0);
    state[at] = value;
    value ^= value >>> 11;
    value ^= (value << 7) & 0x9d2c5680;
    value ^= (value << 15) & 0xefc60000;
    return (value ^ (value >>> 18)) >>> 0;
  }

  /** One draw of `np.random.choice(length)`. */
  below(length: number): number {
    return upTo(this, length - 1);
  }
}

const PCG_MULTIPLIER = 0x2360ed051fc65da44385df649fccf645n;

/** `np.random.default_rng(seed)`: PCG64. */
export class DefaultRandom implements Generator {
  private state = 0n;
  private readonly increment: bigint;
  private spare: number | undefined;

  constructor(seed: number) {
    const words = seedWords(seed).map(BigInt);
    const wide = (at: number): bigint =>
      (words[at + 1] << 96n) | (words[at] << 64n) | (words[at + 3] << 32n) | words[at + 2];
    this.increment = (wide(4) << 1n) | 1n;
    this.next64();
    this.state += wide(0);
    this.next64();
  }

  private next64(): bigint {
    this.state = BigInt.asUintN(128, this.state * PCG_MULTIPLIER + this.increment);
    const folded = BigInt.asUintN(64, (this.state >> 64n) ^ this.state);
    const turn = this.state >> 122n;
    return BigInt.asUintN(64, (folded >> turn) | (folded << (64n - turn)));
  }

  next(): number {
    const { spare } = this;
    this.spare = undefined;
    if (spare !== undefined) return spare;
    const value = this.next64();
    this.spare = Number(value >> 32n);
    return Number(value & 0xffffffffn);
  }

  /** One draw of `choice(len(shares), p=shares)`. */
  choice(shares: number[]): number {
    const total = shares.reduce((sum, share) => sum + share);
    const drawn = Number(this.next64() >> 11n) / 2 ** 53;
    let sum = 0;
    return shares.findIndex((share) => {
      sum += share;
      return sum / total > drawn;
    });
  }
}

/** `SeedSequence(seed).generate_state(8)` */
function seedWords(seed: number): number[] {
  const hasher = (start: number, step: number): ((value: number) => number) => {
    let factor = start;
    return (value) => {
      const mixed = value ^ factor;
      factor = Math.imul(factor, step);
      const product = Math.imul(mixed, factor);
      return (product ^ (product >>> 16)) >>> 0;
    };
  };
  const hash = hasher(0x43b0d7e5, 0x931e8875);
  const pool = [seed, 0, 0, 0].map(hash);
  for (let from = 0; from < 4; from++) {
    for (let to = 0; to < 4; to++) {
      if (from === to) continue;
      const mixed = Math.imul(0xca01f9dd, pool[to]) - Math.imul(0x4973f715, hash(pool[from]));
      pool[to] = mixed ^ (mixed >>> 16);
    }
  }
  return [...pool, ...pool].map(hasher(0x8b51f9dd, 0x58f38ded));
}

/** The rows that `Dataset.train_test_split(test_size, seed=seed)` keeps for training. Below 1, the size is a share. */
export function trainSplit(numRows: number, testSize: number, seed: number): Uint32Array {
  const numTest = testSize < 1 ? Math.ceil(testSize * numRows) : testSize;
  return permutation(new DefaultRandom(seed), numRows).subarray(numTest);
}
