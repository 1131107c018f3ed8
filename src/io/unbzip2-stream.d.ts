declare module "unbzip2-stream" {
  export default function createDecoder(): import("node:stream").Duplex;
}
