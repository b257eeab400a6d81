import path from "node:path";
import querystring from "node:querystring";

/** How the bytes of each kind of image begin. Servers often declare no type, or a wrong one. */
const SIGNATURES = Object.entries({
  jpg: /^\xff\xd8\xff/,
  png: /^\x89PNG/,
  gif: /^GIF8[79]a/,
  webp: /^RIFF.{4}WEBP/s,
  avif: /^.{4}ftypavi[fs]/s,
});

export const IMAGE_EXTENSION = /\.(jpe?g|png|webp|gif|avif|svg)$/i;

/** How much of a file tells text from an image. */
export const JUDGED_BYTES = 65_536;

/**
 * Says why a reply cannot be an image, or gives "". Many servers send their errors with HTTP 200.
 *
 * @param {Buffer} opening The file's first bytes.
 */
export function whyNoImage(opening) {
  if (opening.length === 0) return "it is empty";
  const isBinary = opening.some((byte) => byte < 9 || (byte > 13 && byte < 32));
  if (isBinary || SIGNATURES.some(([, signature]) => signature.test(opening.toString("latin1")))) return "";
  const text = opening.toString().trim();
  if (/^<(.*<)?svg[\s>:]/s.test(text) && !/^<(!doctype\s+html|html)/i.test(text)) return "";
  return `it is ${/^(\{\s*["}]|\[\s*\{)/.test(text) ? "JSON" : "text"}, not an image`;
}

/**
 * Names a downloaded image recognisably, and safely for any file system once a number is put in front.
 *
 * @param {URL} url
 * @param {import("node:http").IncomingHttpHeaders} headers
 * @param {Buffer} opening The file's first bytes.
 * @returns {{stem: string, extension: string}}
 */
export function nameImage(url, headers, opening) {
  const MAX_STEM_CHARACTERS = 50; // Of up to four bytes each, where a name may have 255.
  const given = offeredName(headers["content-disposition"] ?? "") || querystring.unescape(path.posix.basename(url.pathname));
  const [, stem, suffix = ""] = /^(.*?)(?<=.)(\.[a-z][a-z\d]{0,4})?$/is.exec(given) ?? ["", ""];
  const safe = stem
    .normalize()
    .replace(/[^\p{L}\p{M}\p{N}._-]+/gu, "_")
    .replace(/^[._]+|[._]+$/g, "");

  const named = IMAGE_EXTENSION.exec(suffix)?.[1].toLowerCase();
  const declared = /^image\/(?:x-|vnd\.microsoft\.)?(jpe?g|png|webp|gif|avif|svg|bmp|tiff|heic|jxl|ico)/i.exec(headers["content-type"] ?? "")?.[1];
  const actual = SIGNATURES.find(([, signature]) => signature.test(opening.toString("latin1")))?.[0] ?? declared?.toLowerCase();
  const extension = (actual ?? named ?? "img").replace("jpeg", "jpg");
  return { stem: [...safe].slice(0, MAX_STEM_CHARACTERS).join("") || "file", extension };
}

/** @param {string} disposition A Content-Disposition header. */
function offeredName(disposition) {
  // A name ends at a space or tab. \s would also match the byte 0xA0, which is half of à.
  const encoded = /\bfilename\*\s*=\s*utf-8'[^']*'([^; \t]+)/i.exec(disposition);
  if (encoded) return querystring.unescape(encoded[1].replace(/[\x80-\xff]/g, (byte) => `%${byte.charCodeAt(0).toString(16)}`));
  const [, quoted, bare] = /\bfilename\s*=\s*(?:"([^"]*)"|([^; \t]+))/i.exec(disposition) ?? [];
  // A header's bytes arrive as Latin-1, but servers mean UTF-8.
  return Buffer.from(quoted ?? bare ?? "", "latin1").toString();
}
