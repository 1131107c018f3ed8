// A certificate authority for one test, so that the repository holds no private key and the tests need no openssl.
import { generateKeyPairSync, sign, X509Certificate } from "node:crypto";

const [BOOLEAN, INTEGER, BITS, OCTETS, OID, TEXT, TIME, SEQUENCE, SET] = [1, 2, 3, 4, 6, 12, 23, 48, 49];
const [VERSION, EXTENSIONS, IP_ADDRESS] = [0xa0, 0xa3, 0x87];

function der(tag, ...parts) {
  const body = Buffer.concat(parts.map((part) => Buffer.from(part)));
  const size = body.length;
  const length = size < 128 ? [size] : size < 256 ? [0x81, size] : [0x82, size >> 8, size & 255];
  return Buffer.concat([Buffer.from([tag, ...length]), body]);
}

const oid = (hex) => der(OID, Buffer.from(hex, "hex"));
const ecdsaWithSha256 = der(SEQUENCE, oid("2a8648ce3d040302"));
const isAuthority = der(SEQUENCE, oid("551d13"), der(OCTETS, der(SEQUENCE, der(BOOLEAN, [255]))));
const isLoopback = der(SEQUENCE, oid("551d11"), der(OCTETS, der(SEQUENCE, der(IP_ADDRESS, [127, 0, 0, 1]))));

const party = (commonName) => ({
  name: der(SEQUENCE, der(SET, der(SEQUENCE, oid("550403"), der(TEXT, commonName)))),
  ...generateKeyPairSync("ec", { namedCurve: "P-256" }),
});

function certificate(subject, issuer, extension) {
  const body = der(
    SEQUENCE,
    der(VERSION, der(INTEGER, [2])),
    der(INTEGER, [subject === issuer ? 1 : 2]),
    ecdsaWithSha256,
    issuer.name,
    der(SEQUENCE, der(TIME, "200101000000Z"), der(TIME, "491231000000Z")),
    subject.name,
    subject.publicKey.export({ type: "spki", format: "der" }),
    der(EXTENSIONS, der(SEQUENCE, extension)),
  );
  const signature = der(BITS, [0], sign("sha256", body, issuer.privateKey));
  return new X509Certificate(der(SEQUENCE, body, ecdsaWithSha256, signature)).toString();
}

/** In PEM: the authority's certificate, and the `key` and `cert` of a server on 127.0.0.1 that it has signed. */
export function createAuthority(name) {
  const [authority, server] = [party(name), party("loopback")];
  return {
    root: certificate(authority, authority, isAuthority),
    key: server.privateKey.export({ type: "pkcs8", format: "pem" }),
    cert: certificate(server, authority, isLoopback),
  };
}
