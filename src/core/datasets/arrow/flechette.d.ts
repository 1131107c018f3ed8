// The package has no types beside these files.
declare module "@uwdata/flechette/src/decode/schema.js" {
  export { decodeSchema } from "@uwdata/flechette/dist/types/decode/schema.js";
}
