// Writing the report of one process. Tests may replace any function of Node's, so ours are taken first.
"use strict";

const { existsSync, openSync, readFileSync, realpathSync, writeSync } = require("fs");
const { delimiter, join } = require("path");
const { stripVTControlCharacters } = require("util");
const { stringify } = JSON;

const FOLDER = process.env.PUNCHLIST_REPORTS;
const SELECTION = join(FOLDER, "selection.json");
const WRAPPER = join(FOLDER, "node") + delimiter;
const NAME = `${process.pid}-${process.hrtime.bigint()}.jsonl`;

const real = (path) => (existsSync(path) ? realpathSync(path) : path);
const selection = existsSync(SELECTION) ? JSON.parse(readFileSync(SELECTION, "utf8")).map(real) : null;
const isSelected = (path) => !selection || selection.includes(real(path));

// The wrapper of `node` takes itself off PATH, and the scripts that npm starts need it too.
function wrapNodeAgain() {
  const { PATH } = process.env;
  const later = PATH?.split(delimiter).find((folder) => existsSync(join(folder, "node")));
  const wrapper = join(FOLDER, "node", "node");
  // A script that has chosen another Node keeps it.
  if (later && existsSync(wrapper) && readFileSync(wrapper, "utf8").includes(join(later, "node"))) {
    process.env.PATH = (delimiter + PATH).replace(delimiter + later, () => delimiter + WRAPPER + later).slice(1);
  }
}

function hideFromTests() {
  const { env } = process;
  delete env.PUNCHLIST_REPORTS;
  if (env.PATH) env.PATH = env.PATH.replace(WRAPPER, "");
  env.NODE_OPTIONS = (env.NODE_OPTIONS ?? "").replace(/--require "[^"]*punchlist_preload\.cjs" ?/, "");
  if (!env.NODE_OPTIONS) delete env.NODE_OPTIONS;
}

class Writer {
  #file = openSync(join(FOLDER, NAME), "a");
  #counts = new Map();

  constructor() {
    this.#line({ event: "begin" });
  }

  // Tests may share a name, and one that passes must not hide one that fails.
  test(file, names, status, message) {
    const key = stringify([file, names]);
    const count = (this.#counts.get(key) ?? 0) + 1;
    this.#counts.set(key, count);
    if (count > 1 && names.length) names = [...names.slice(0, -1), `${names.at(-1)}[${count}]`];
    message = stripVTControlCharacters(String(message ?? "")).replace(/\n\s+at .*/g, "").slice(0, 2000);
    this.#line({ file, names, status, message });
  }

  end() {
    this.#line({ event: "end" });
  }

  #line(entry) {
    writeSync(this.#file, stringify(entry) + "\n");
  }
}

module.exports = { Writer, hideFromTests, isSelected, real, selection, wrapNodeAgain };
