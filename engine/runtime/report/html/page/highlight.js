// Syntax highlighting with regular expressions. A diff shows only fragments, so a full grammar would add little.

import { h } from "./dom.js";

const KEYWORDS = new Set(
  `abstract and as assert async await begin break case catch class const continue def default defer del delete do elif
  else elsif end enum esac except export extends extern false False fi final finally fn for from fun func function go
  goto if impl implements import in instanceof interface is lambda let local loop match mod module mut namespace new nil
  None not null or override package pass private protected pub public raise readonly return select self Self sizeof
  static struct super switch then this throw throws trait true True try type typedef typeof undefined union unless
  unsafe use using val var void when where while with yield`.split(/\s+/),
);
const SQL_KEYWORDS = new Set(
  `add alter and as begin by column commit create default delete drop exists from group having in index insert into is
  join key left limit not null on or order primary references select set table union unique update values where with`.split(
    /\s+/,
  ),
);

// An unclosed string or comment runs to the end of the line or the fragment, which keeps matching linear.
const BLOCK = String.raw`/\*[^]*?(?:\*/|$)`;
const SLASHES = `//.*|${BLOCK}`;
const HASH = String.raw`(?<![^\s])#.*`;
const DASHES = "--.*";
const DOUBLE = String.raw`"(?:\\.|[^"\\\n])*"?`;
const SINGLE = String.raw`'(?:\\.|[^'\\\n])*'?`;
const QUOTES = `${DOUBLE}|${SINGLE}`;
/** For languages in which a lone `'` is a lifetime or a prime. */
const CHARACTERS = String.raw`${DOUBLE}|'(?:\\.[^'\n]{0,8}|[^'\\\n])'`;
const TRIPLES = `"""[^]*?(?:"""|$)|'''[^]*?(?:'''|$)`;

/** @type {[languages: string, comments: string, strings: string][]} */
const FAMILIES = [
  ["c cpp csharp dart groovy java kotlin objective-c php protobuf solidity swift json", SLASHES, QUOTES],
  ["go javascript typescript svelte vue", SLASHES, `${QUOTES}|\`[^\`]*\`?`],
  ["rust scala zig fsharp kdl", SLASHES, CHARACTERS],
  ["python toml elixir julia graphql", HASH, `${TRIPLES}|${QUOTES}`],
  ["ruby shell perl r powershell make cmake dockerfile nix", HASH, QUOTES],
  ["yaml", HASH, String.raw`(?<!\w)(?:${QUOTES})`],
  ["terraform", `${HASH}|${SLASHES}`, DOUBLE],
  ["sql lua", `${DASHES}|${BLOCK}`, QUOTES],
  ["haskell", DASHES, CHARACTERS],
  ["ocaml", String.raw`\(\*[^]*?(?:\*\)|$)`, CHARACTERS],
  ["clojure", ";.*", DOUBLE],
  ["erlang", "%.*", QUOTES],
  ["css", BLOCK, QUOTES],
  ["html xml", "<[!]--[^]*?(?:-->|$)", DOUBLE],
];
const LEXERS = new Map(
  FAMILIES.flatMap(([languages, comments, strings]) => {
    const lexer = new RegExp(String.raw`(${comments})|(${strings})|(\d[\w.]*)|[A-Za-z_$][\w$]*`, "g");
    return languages.split(" ").map((language) => /** @type {const} */ ([language, lexer]));
  }),
);
const WITHOUT_KEYWORDS = new Set(["css", "html", "xml", "yaml", "toml"]);
/** A longer line is minified or generated, and highlighting it would create too many elements. */
const MAX_HIGHLIGHTED_LENGTH = 2000;

/** @typedef {[kind: string, text: string]} Token */

/** @param {RegExpExecArray} match @param {string} language */
function tokenKind({ 0: word, 1: comment, 2: string, 3: number, index, input }, language) {
  if (comment || string || number) return comment ? "comment" : string ? "string" : "number";
  if (WITHOUT_KEYWORDS.has(language)) return "";
  if (language === "sql" ? SQL_KEYWORDS.has(word.toLowerCase()) : KEYWORDS.has(word)) return "keyword";
  return input[index + word.length] === "(" ? "function" : /^[A-Z][a-z]/.test(word) ? "type" : "";
}

/**
 * The tokens of each line.
 * @param {string} text @param {string | null} language
 */
export function tokenize(text, language) {
  /** @type {Token[][]} */
  const lines = [[]];
  /** @param {string} kind @param {string} piece */
  const push = (kind, piece) =>
    piece.split("\n").forEach((part, index) => {
      if (index) lines.push([]);
      if (part) lines.at(-1)?.push([kind, part]);
    });
  const lexer = LEXERS.get(language ?? "");
  let done = 0;
  for (const match of lexer ? text.matchAll(lexer) : []) {
    const kind = tokenKind(match, language ?? "");
    if (!kind) continue;
    push("", text.slice(done, match.index));
    push(kind, match[0]);
    done = match.index + match[0].length;
  }
  push("", text.slice(done));
  return lines;
}

/** @param {Token[]} tokens The tokens of one line. */
export function highlighted(tokens) {
  const text = tokens.map((token) => token[1]).join("");
  if (text.length > MAX_HIGHLIGHTED_LENGTH) return [text];
  return tokens.map(([kind, part]) => (kind ? h("span", `t-${kind}`, part) : part));
}

/** @param {string} text @param {string | null} [language] */
export function codeBlock(text, language = null) {
  if (!language || text.length > 25 * MAX_HIGHLIGHTED_LENGTH) return h("pre", "", text);
  const lines = tokenize(text, language).flatMap((tokens, index) => [index > 0 && "\n", ...highlighted(tokens)]);
  return h("pre", "", lines);
}
